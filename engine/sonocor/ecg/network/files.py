"""The names of the default analyser's networks, and of their card."""

SIGNAL_NET, RHYTHM_NET, CONTEXT_NET = "ecg-signal.onnx", "ecg-rhythm.onnx", "ecg-context.onnx"
IN_FLOATS, IN_BYTES = (SIGNAL_NET, RHYTHM_NET), ("ecg-signal-8bit.onnx", "ecg-rhythm-8bit.onnx")
CARD = "ecg-network.card.json"
