version: 1
model: largest.onnx
text: {tokenizer: letters/tokenizer.json, max_length: 8}
outputs:
  logits:
    labels: {}
