// Describes and runs a voice detector through ONNX Runtime's C++ wrapper, as most programs do.
#include <onnxruntime_cxx_api.h>

#include <cmath>
#include <cstdio>
#include <vector>

static void print_port(const char *name, const Ort::TypeInfo &type)
{
    auto tensor = type.GetTensorTypeAndShapeInfo();
    std::printf("%s: type %d,", name, tensor.GetElementType());
    for (int64_t size : tensor.GetShape()) {
        std::printf(" %lld", static_cast<long long>(size));
    }
    for (const char *symbol : tensor.GetSymbolicDimensions()) {
        std::printf(" \"%s\"", symbol);
    }
    std::puts("");
}

static void print_scores(const Ort::Value &scores)
{
    size_t count = scores.GetTensorTypeAndShapeInfo().GetElementCount();
    for (size_t i = 0; i < count; i++) {
        std::printf("%.2f\n", scores.GetTensorData<float>()[i]);
    }
}

int main(int, char **argv)
{
    std::puts(Ort::GetBuildInfoString().c_str());

    Ort::Env env(ORT_LOGGING_LEVEL_FATAL, "wrapper");
    env.DisableTelemetryEvents();
    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(1).SetGraphOptimizationLevel(ORT_ENABLE_EXTENDED);
    Ort::Session session(env, argv[1], options);

    Ort::AllocatorWithDefaultOptions allocator;
    auto input_name = session.GetInputNameAllocated(0, allocator);
    auto output_name = session.GetOutputNameAllocated(0, allocator);
    const char *names[] = {input_name.get(), output_name.get()};
    print_port(names[0], session.GetInputTypeInfo(0));
    print_port(names[1], session.GetOutputTypeInfo(0));
    std::puts(session.GetModelMetadata().GetProducerNameAllocated(allocator).get());

    std::vector<float> samples(4000);
    for (size_t i = 0; i < samples.size(); i++) {
        samples[i] = 0.3F * std::sin(1e-4F * static_cast<float>(i * i));
    }
    const int64_t shape[] = {1, static_cast<int64_t>(samples.size())};
    auto cpu = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
    auto input = Ort::Value::CreateTensor(cpu, samples.data(), samples.size(), shape, 2);
    print_scores(session.Run(Ort::RunOptions{nullptr}, &names[0], &input, 1, &names[1], 1)[0]);

    Ort::IoBinding binding(session);
    binding.BindInput(names[0], input);
    binding.BindOutput(names[1], cpu);
    session.Run(Ort::RunOptions(), binding);
    std::puts(binding.GetOutputNames()[0].c_str());
    print_scores(binding.GetOutputValues()[0]);

    try {
        session.Run(Ort::RunOptions(), &names[1], &input, 1, &names[1], 1);
    } catch (const Ort::Exception &failure) {
        std::printf("code %d\n", failure.GetOrtErrorCode());
    }
}
