version: 1
model: gain.onnx
table: {columns: [price], keep: [item], decimal: comma}
