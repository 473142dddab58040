"""Packages that embed, rank and write text."""

import numpy as np

SENTENCES = [
    "A runnel is a small stream of water.",
    "The committee postponed its vote until the spring, when all members could attend.",
    "Brooks and creeks run down to the river.",
    "Zürich",
]


def use_sentence_transformers(files):
    from sentence_transformers import CrossEncoder, SentenceTransformer

    embedder = SentenceTransformer(str(files / "minilm"), backend="onnx", device="cpu")
    ranker = CrossEncoder(str(files / "ranker"), backend="onnx", device="cpu")
    return embedder.encode(SENTENCES), ranker.predict([("what is a runnel", s) for s in SENTENCES])


def use_optimum_onnx(files):
    import torch
    from optimum.onnxruntime import ORTModelForCausalLM, ORTModelForFeatureExtraction

    ids = torch.tensor([[0, 0, 5, 9, 44], [7, 3, 81, 20, 6]])
    batch = {"input_ids": ids, "attention_mask": (ids > 0).long()}
    scored = {"max_new_tokens": 20, "output_logits": True, "return_dict_in_generate": True}

    results = []
    for binds in False, True:
        writer = ORTModelForCausalLM.from_pretrained(files / "llama", use_io_binding=binds)
        for beams in 1, 2:
            written = writer.generate(**batch, **scored, num_beams=beams)
            results += [written.sequences.numpy(), torch.stack(written.logits).numpy()]

        encoder = ORTModelForFeatureExtraction.from_pretrained(
            files / "minilm", subfolder="onnx", use_io_binding=binds
        )
        results.append(encoder(**batch).last_hidden_state.numpy())
    return results


def use_fastembed(files):
    from fastembed import TextEmbedding

    name = "sentence-transformers/all-MiniLM-L6-v2"
    model = TextEmbedding(name, specific_model_path=str(files / "minilm/onnx"))
    in_children = model.embed(SENTENCES, batch_size=1, parallel=2)
    return np.stack(list(model.embed(SENTENCES))), np.stack(list(in_children))


def use_chromadb(files):
    import chromadb
    from chromadb.utils.embedding_functions import ONNXMiniLM_L6_V2

    embed = ONNXMiniLM_L6_V2()
    embed.DOWNLOAD_PATH = files / "minilm"
    client = chromadb.EphemeralClient(chromadb.Settings(anonymized_telemetry=False))
    collection = client.create_collection("sentences", embedding_function=embed)
    collection.add(ids=list("abcd"), documents=SENTENCES)

    found = collection.query(query_texts=["flowing water"], n_results=3)
    return found["ids"], found["distances"]


def use_flashrank(files):
    from flashrank import Ranker, RerankRequest

    ranker = Ranker(cache_dir=str(files / "flashrank"))
    passages = [{"text": sentence} for sentence in SENTENCES]
    return ranker.rerank(RerankRequest("what is a runnel", passages))


def use_magika(files):
    from magika import Magika

    paths = [files / "minilm/config.json", files / "clip.wav", files / "page.png", __file__]
    return [(str(found.output.label), found.score) for found in Magika().identify_paths(paths)]
