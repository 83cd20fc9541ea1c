"""The accuracy, calibration and robustness figures of docs/recognition.md."""
