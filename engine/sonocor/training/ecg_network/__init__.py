"""Training and scoring of the default ECG analyser. Only the training itself needs PyTorch."""
