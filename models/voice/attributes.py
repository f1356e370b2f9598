"""The front end of Drakopoulos et al. (2022): cepstral coefficients, spectrogram, autocorrelation, zero crossings.

The paper does not say how frames become one vector. Here each contour is summed up by a few statistics, and the
autocorrelation by the height and lag of its peak, which are voicing and pitch.
"""

import numpy as np

from ...devices.audio import RATE_HZ
from .spectra import Sound, hann, mel_bank, power_spectra

_LENGTH, _HOP, _BANDS, _CEPSTRA = 512, 256, 32, 16
_TAPER, _BANK = hann(_LENGTH), mel_bank(_BANDS, _LENGTH)
_COSINES = np.cos(np.outer(np.arange(_BANDS) + 0.5, np.arange(1, _CEPSTRA + 1)) * np.pi / _BANDS).astype(np.float32)

_PITCHES = np.arange(0, 37.0, 0.25, dtype=np.float32)
"""In semitones above 70 Hz, up to 590 Hz."""
_PITCH_BINS = slice(2, 64)
_LAGS = RATE_HZ / 70 / 2 ** (_PITCHES / 12)
_WAVES = np.cos(2 * np.pi * np.outer(np.arange(_LENGTH)[_PITCH_BINS], _LAGS) / _LENGTH).astype(np.float32)
_TO_LAGS = _WAVES - _WAVES.mean(0)
_VOICED_FROM = 0.3

_SHAPES = [f"band{band}" for band in range(_BANDS)] + [f"cepstrum{index + 1}" for index in range(_CEPSTRA)]
_CONTOURS = ["energy", "crossings", "voicing", "flux", "energy_step", "cepstrum1", "cepstrum2", "cepstrum3"]
_VOICED_CONTOURS = ["pitch", "pitch_step", "pitch_jump"]
_PERCENTS = np.array((5, 25, 50, 75, 95))
_COURSE = ("mean", "deviation", "trend", "arch", *(f"p{percent}" for percent in _PERCENTS))
_RHYTHMS_HZ = np.array((1.5, 2.5, 3.5, 5, 7, 10, 14, 20))


class Attributes:
    name = "attributes"
    names = (
        *(f"attributes.{shape}.{kind}" for kind in ("mean", "deviation", "change", "voiced") for shape in _SHAPES),
        *(f"attributes.{one}.course_{kind}" for one in _CONTOURS + _VOICED_CONTOURS for kind in _COURSE),
        *(f"attributes.rhythm.{rate_hz:g}hz" for rate_hz in _RHYTHMS_HZ),
        "attributes.voiced_share",
    )

    def __call__(self, samples: Sound) -> Sound:
        power = power_spectra(samples, _TAPER, _HOP)
        # The floor, some 45 dB under the speech, hides how quiet the room and the microphone are.
        bands = np.log(power @ _BANK + 1e-3)
        cepstra = bands @ _COSINES
        shapes = np.hstack((bands, cepstra))
        changes = np.abs(np.diff(shapes, axis=0, prepend=shapes[:1]))
        energy = np.log(power.sum(1) + 10)
        pitch, voicing = _pitch(power)
        # The clearest frames stand in where hardly any are voiced, as in a whisper.
        clear = np.where(energy > energy.max() - 7, voicing, voicing - 2)
        voiced = clear >= min(_VOICED_FROM, np.sort(clear)[-5])
        crossed = np.diff(samples[: (len(power) + 1) * _HOP] > 0, prepend=False).reshape(-1, _HOP)
        crossings = np.log1p(np.count_nonzero(crossed[1:], axis=1))
        flux, steps = changes[:, :_BANDS].mean(1), np.diff(energy, prepend=energy[0])
        glides = np.diff(pitch[voiced], prepend=pitch[voiced][0]).clip(-3, 3)
        return np.concatenate(
            (
                shapes.mean(0),
                shapes.std(0),
                changes.mean(0),
                shapes[voiced].mean(0),
                _course(np.vstack((energy, crossings, voicing, flux, steps, cepstra[:, :3].T))),
                _course(np.vstack((pitch[voiced], glides, np.abs(glides)))),
                _rhythm(energy),
                [voiced.mean()],
            ),
            dtype=np.float32,
        )


def _pitch(power: Sound) -> tuple[Sound, Sound]:
    """Each frame's pitch and voicing, from the peak of its autocorrelation (by Wiener and Khinchin).

    The spectrum is flattened first, or a strong formant would pass for the pitch.
    """
    flattened = np.sqrt(power[:, _PITCH_BINS])
    correlations = flattened @ _TO_LAGS / (flattened.sum(1, keepdims=True) + 1e-3)
    peaks: list[int] = correlations.argmax(1).tolist()
    return _PITCHES[peaks], correlations.max(1)


def _course(contours: Sound) -> Sound:
    """The statistics in _COURSE, for each row."""
    count = contours.shape[1]
    along = np.linspace(-1, 1, count, dtype=np.float32)
    bend = along * along
    moments = np.column_stack((np.ones(count), along, bend - bend.mean())) / count
    mean, trend, arch = (contours @ moments).T
    ranked = np.sort(contours)[:, _PERCENTS * count // 100]
    return np.column_stack((mean, contours.std(1), trend, arch, ranked)).ravel()


def _rhythm(energy: Sound) -> Sound:
    """How strongly the loudness swings at rates up to each of _RHYTHMS_HZ."""
    swings = np.abs(np.fft.rfft(energy - energy.mean(), 256)) ** 2 / len(energy)
    edges = (np.array([0, *_RHYTHMS_HZ]) * 256 * _HOP / RATE_HZ).astype(int)
    return np.log(np.add.reduceat(swings, edges)[:-1] + 1e-3)
