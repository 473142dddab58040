version: 1
model: letters/model.onnx
text: {tokenizer: letters/tokenizer.json}
embed: {output: logits, pooling: last, normalize: true}
generate: {stop_tokens: [3], context_length: 8}
