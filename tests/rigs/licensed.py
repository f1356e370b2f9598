"""Simulated signals in the layouts of the sets that users license, each with its labels planted in the signal."""

import numpy as np
import scipy.io

CORNERS = [(1, 1), (-1, 1), (1, -1), (-1, -1)]
"""The signs of valence and arousal."""
FACES = ("Neutral", "Happy", "Sad", "Angry")
START_MS = 1_557_000_000_000


def eeg(rng, seconds, channels, corner=(-1, -1)):
    """High valence raises alpha, and high arousal beta."""
    hz = np.fft.rfftfreq(seconds * 128, 1 / 128)[:, None]
    gains = 1 + 2 * (corner[0] > 0) * (abs(hz - 10) < 2) + 2 * (corner[1] > 0) * (abs(hz - 24) < 4)
    phases = np.exp(2j * np.pi * rng.random((len(hz), channels)))
    return np.fft.irfft(gains / (hz + 2) * phases, axis=0) * 700 * seconds**0.5


def ecg(seconds, rate_hz):
    phase = np.arange(seconds * rate_hz) / rate_hz % 0.8 - 0.4
    return np.column_stack([900 * np.exp(-((phase / 0.015) ** 2))] * 2)


def cells(items):
    found = np.empty((1, len(items)), object)
    for at, item in enumerate(items):
        found[0, at] = item
    return found


def watched(person):
    rng = np.random.default_rng(person)
    return rng, [CORNERS[at] for at in rng.permutation(4)]


def deap(root, people=5):
    root.mkdir(parents=True)
    for person in range(1, people + 1):
        rng, corners = watched(person)
        data = np.array([eeg(rng, 23, 40, corner).T for corner in corners])
        labels = [[5 + 3 * valence, 5 + 3 * arousal, 5, 5] for valence, arousal in corners]
        scipy.io.savemat(root / f"s{person:02}.mat", {"data": data, "labels": np.array(labels, float)})
    return root


def dreamer(root, people=5):
    root.mkdir(parents=True)
    data = []
    for person in range(people):
        rng, corners = watched(person)
        rests = [eeg(rng, 12 if at else 30, 14) + 4200 for at in range(4)]
        films = [eeg(rng, 20, 14, corner) + 4200 for corner in corners]
        parts = {"baseline": rests, "stimuli": films}
        scores = 3 + 2 * np.array(corners, float)
        data.append(
            {
                "EEG": {key: cells(some).T for key, some in parts.items()},
                "ECG": {key: cells([ecg(len(one) // 128, 256) for one in some]).T for key, some in parts.items()},
                "ScoreValence": scores[:, :1],
                "ScoreArousal": scores[:, 1:],
            }
        )
    scipy.io.savemat(root / "DREAMER.mat", {"DREAMER": {"Data": cells(data)}})
    return root


def amigos(root, people=5):
    """Each person's fifth trial is empty, and their sixth NaN."""
    (root / "logs").mkdir(parents=True)
    for person in range(1, people + 1):
        rng, corners = watched(person)
        ohms = 2e5 + rng.normal(0, 20, (25 * 128, 1)).cumsum(0)
        trials = [np.hstack((eeg(rng, 25, 14, corner), ecg(25, 128), ohms)) for corner in corners]
        own = [
            np.array([[5 + 3 * arousal, 5 + 3 * valence, *[5] * 3, *[0] * 7]], float) for valence, arousal in corners
        ]
        outer = [np.array([[at, 0.2 * valence, 0.2 * arousal] for at in (1, 2, 3)]) for valence, arousal in corners]
        nothing = [np.empty((0, 0))] * 2
        content = {
            "joined_data": cells([*trials, nothing[0], np.full((640, 17), np.nan)]),
            "labels_selfassessment": cells(own + nothing),
            "labels_ext_annotation": cells(outer + nothing),
            "VideoIDs": cells([str(10 * CORNERS.index(corner) + 4) for corner in corners] + ["80", "138"]),
        }
        (folder := root / f"Data_Preprocessed_P{person:02}").mkdir()
        scipy.io.savemat(folder / f"{folder.name}.mat", content)
        for at in range(4):
            shares = "\t".join("0.8" if face == FACES[at] else "0.05" for face in FACES)
            rows = [f"00:00:{second:02}.000\t{shares}" for second in range(25)]
            lines = ["Video analysis detailed log", "", "\t".join(("Video Time", *FACES)), *rows]
            (root / "logs" / f"P{person}_{10 * at + 4}_face_detailed.txt").write_text("\n".join(lines))
    return root


def k_emophone(root, people=9):
    """The heart follows arousal, and the phone's activity valence. The last person has answered too seldom."""
    answers = ["pcode,responseTime,scheduledTime,valence,arousal,attention,stress"]
    for person in range(1, people + 1):
        rng, tables = np.random.default_rng(person), {}
        for number in range(40 if person < people else 20):
            time, (valence, arousal) = START_MS + number * 2_700_123, rng.choice((-2, 0, 1, 3), 2)
            answers.append(f"P{person:02},{time},{time - 5000 if number % 10 else ''},{valence},{arousal},0,0")
            for stamp in time - 25_000 + 5_000 * np.arange(5):
                rows = {
                    "HR,bpm": 70 + 15 * (arousal > 0) + rng.integers(5),
                    "EDA,resistance": rng.choice((340330, 900, 1000)),
                    "Acceleration,x,y,z": ",".join(map(str, rng.normal(0.5, 0.1, 3).round(3))),
                    "ActivityEvent,type": "WALKING" if valence > 0 else "STILL",
                    "AppUsageEvent,name,isSystemApp": f'"Mail, {rng.integers(3)}",{rng.random() < 0.5}',
                }
                for table, row in rows.items():
                    tables.setdefault(table, []).append(f"{stamp},{row}")
        (folder := root / "Sensor" / f"P{person:02}").mkdir(parents=True)
        for table, rows in tables.items():
            name, _, columns = table.partition(",")
            (folder / f"{name}.csv").write_text("\n".join([f"timestamp,{columns}", *rows]) + "\n")
    (root / "SubjData").mkdir()
    (root / "SubjData" / "EsmResponse.csv").write_text("\n".join(answers) + "\n")
    return root
