"""From events to estimates: features, baselines, model files, the ONNX runtime, fusion and the engine."""
