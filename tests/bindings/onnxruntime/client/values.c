/* Values of every kind, on their own and through a model. */
#include "tests/bindings/onnxruntime/client/client.h"

#include <string.h>

static void a_tensor_borrows_the_programs_memory(void)
{
    float data[6] = {0};
    OrtValue *tensor = NULL;
    OK(ort->CreateTensorWithDataAsOrtValue(cpu, data, sizeof data, SHAPE(2, 3), FLOAT_TYPE,
                                           &tensor));

    void *element = NULL;
    OK(ort->TensorAt(tensor, SHAPE(1, 2), &element));
    CU_ASSERT(data_of(tensor) == data && element == &data[5] && has_shape(tensor, SHAPE(2, 3)));
    FAILS(ort->TensorAt(tensor, SHAPE(2, 0), &element), ORT_INVALID_ARGUMENT, "");

    const OrtMemoryInfo *info = NULL;
    int difference = 1;
    OK(ort->GetTensorMemoryInfo(tensor, &info));
    OK(ort->CompareMemoryInfo(info, cpu, &difference));
    CU_ASSERT(difference == 0);
    ort->ReleaseValue(tensor);

    FAILS(
        ort->CreateTensorWithDataAsOrtValue(cpu, data, sizeof data, SHAPE(7), FLOAT_TYPE, &tensor),
        ORT_INVALID_ARGUMENT, "");
    FAILS(
        ort->CreateTensorWithDataAsOrtValue(cpu, data, sizeof data, SHAPE(-1), FLOAT_TYPE, &tensor),
        ORT_INVALID_ARGUMENT, "negative");
}

static void a_tensor_goes_back_to_its_allocator(void)
{
    counting_allocator allocator;
    start_counting(&allocator);

    OrtValue *made = NULL;
    OrtValue *adopted = NULL;
    void *data = NULL;
    OK(ort->CreateTensorAsOrtValue(&allocator.functions, SHAPE(4), FLOAT_TYPE, &made));
    OK(ort->AllocatorAlloc(&allocator.functions, sizeof(float), &data));
    OK(ort->CreateTensorWithDataAndDeleterAsOrtValue(&allocator.functions, data, sizeof(float),
                                                     SHAPE(1), FLOAT_TYPE, &adopted));
    CU_ASSERT(allocator.allocations == 2 && allocator.releases == 0);

    ort->ReleaseValue(made);
    ort->ReleaseValue(adopted);
    CU_ASSERT(allocator.releases == 2);
}

static void unaligned_memory_is_read_and_written(void)
{
    _Alignas(float) char bytes[1 + 3 * sizeof(float)];
    float elements[] = {1, 2, 3};
    memcpy(bytes + 1, elements, sizeof elements);

    OrtValue *x = NULL;
    OK(ort->CreateTensorWithDataAsOrtValue(cpu, bytes + 1, sizeof elements, SHAPE(1, 3), FLOAT_TYPE,
                                           &x));
    OrtSession *session = open_model("affine.onnx", NULL);
    OK(ort->Run(session, NULL, NAMES("x"), VALUES(x), TEXTS("y"), &x));

    memcpy(elements, bytes + 1, sizeof elements);
    CU_ASSERT(elements[0] == 12 && elements[1] == 24 && elements[2] == 36);
    ort->ReleaseValue(x);
    ort->ReleaseSession(session);
}

static void four_bit_elements_are_packed(void)
{
    uint8_t nibbles[] = {0x3E, 0x01}; /* -2, 3, 1 */
    OrtValue *x = NULL;
    OK(ort->CreateTensorWithDataAsOrtValue(cpu, nibbles, sizeof nibbles, SHAPE(3),
                                           ONNX_TENSOR_ELEMENT_DATA_TYPE_INT4, &x));

    OrtSession *session = open_model("nibbles.onnx", NULL);
    OrtValue *outputs[2] = {NULL};
    OK(ort->Run(session, NULL, NAMES("x"), VALUES(x), TEXTS("real", "negated"), outputs));
    CU_ASSERT(has_floats(outputs[0], FLOATS(-2, 3, 1)));

    size_t size = 0;
    const uint8_t *negated = data_of(outputs[1]);
    OK(ort->GetTensorSizeInBytes(outputs[1], &size));
    CU_ASSERT(size == 2 && negated[0] == 0xD2 && negated[1] % 16 == 0xF);

    ort->ReleaseValue(outputs[0]);
    ort->ReleaseValue(outputs[1]);
    ort->ReleaseValue(x);
    ort->ReleaseSession(session);
}

static void strings_are_filled_and_read(void)
{
    OrtValue *tensor = new_strings(TEXTS("one", "", "three"));
    char *room = NULL;
    OK(ort->FillStringTensorElement(tensor, "żó", 0));
    OK(ort->GetResizedStringTensorElementBuffer(tensor, 2, 3, &room));
    memcpy(room, (const char[]){'a', '\0', 'b'}, 3);

    char content[7];
    size_t offsets[3];
    size_t length = 0;
    OK(ort->GetStringTensorDataLength(tensor, &length));
    OK(ort->GetStringTensorContent(tensor, content, sizeof content, offsets, 3));
    CU_ASSERT(length == 7 && memcmp(content, "żóa\0b", 7) == 0);
    CU_ASSERT(offsets[0] == 0 && offsets[1] == 4 && offsets[2] == 4);

    FAILS(ort->GetStringTensorContent(tensor, content, 6, offsets, 3), ORT_FAIL, "");
    FAILS(ort->GetStringTensorElement(tensor, 3, 0, content), ORT_FAIL, "");
    FAILS(ort->FillStringTensorElement(tensor, "", 3), ORT_INVALID_ARGUMENT, "");
    FAILS(ort->FillStringTensor(tensor, TEXTS("few")), ORT_INVALID_ARGUMENT, "");
    ort->ReleaseValue(tensor);
}

static void strings_go_through_a_model(void)
{
    OrtSession *session = open_model("strings.onnx", NULL);
    OrtValue *x = new_strings(TEXTS("ab", ""));
    OrtValue *y = run_one(session, "x", x, "twice");
    CU_ASSERT(has_strings(y, TEXTS("abab", "")));

    OK(ort->FillStringTensorElement(y, "c", 1));
    ort->ReleaseValue(x);
    x = run_one(session, "x", y, "twice");
    ort->ReleaseSession(session);
    ort->ReleaseValue(y);
    CU_ASSERT(has_strings(x, TEXTS("abababab", "cc")));
    ort->ReleaseValue(x);
}

static void a_sequence_shares_its_tensors_and_outlives_them(void)
{
    OrtValue *first = new_floats(SHAPE(1), FLOATS(1));
    OrtValue *second = new_floats(SHAPE(2), FLOATS(2, 3));
    OrtValue *sequence = NULL;
    OK(ort->CreateValue(VALUES(first, second), ONNX_TYPE_SEQUENCE, &sequence));
    *(float *)data_of(first) = 9;
    ort->ReleaseValue(first);
    ort->ReleaseValue(second);

    OrtSession *session = open_model("sequences.onnx", NULL);
    OrtValue *longer = run_one(session, "parts", sequence, "longer");
    OrtValue *last = item_of(longer, 2);
    size_t count = 0;
    ONNXType kind = ONNX_TYPE_UNKNOWN;
    OK(ort->GetValueCount(longer, &count));
    OK(ort->GetValueType(longer, &kind));
    CU_ASSERT(count == 3 && kind == ONNX_TYPE_SEQUENCE);

    ort->ReleaseValue(longer);
    CU_ASSERT(has_floats(last, FLOATS(9, 2, 3)));
    ort->ReleaseValue(last);
    ort->ReleaseValue(sequence);
    ort->ReleaseSession(session);
}

static void containers_of_the_wrong_parts_are_refused(void)
{
    OrtValue *numbers = new_floats(SHAPE(1), FLOATS(1));
    OrtValue *names = new_strings(TEXTS("a", "b"));
    OrtValue *made = NULL;
    size_t count = 0;

    FAILS(ort->CreateValue(VALUES(numbers, numbers), ONNX_TYPE_MAP, &made), ORT_FAIL, "");
    FAILS(ort->CreateValue(VALUES(names, numbers), ONNX_TYPE_MAP, &made), ORT_FAIL, "");
    FAILS(ort->CreateValue(VALUES(numbers), ONNX_TYPE_TENSOR, &made), ORT_FAIL, "");
    FAILS(ort->GetValueCount(numbers, &count), ORT_FAIL, "");
    ort->ReleaseValue(numbers);
    ort->ReleaseValue(names);
}

static bool map_holds(const OrtValue *map, const char *const *keys, size_t key_count,
                      const float *values, size_t value_count)
{
    OrtValue *key_list = item_of(map, 0);
    OrtValue *value_list = item_of(map, 1);
    bool is_same =
        has_strings(key_list, keys, key_count) && has_floats(value_list, values, value_count);

    ort->ReleaseValue(key_list);
    ort->ReleaseValue(value_list);
    return is_same;
}

static void maps_are_read_in_the_order_of_their_keys(void)
{
    OrtValue *keys = new_strings(TEXTS("pear", "fig", "pear"));
    OrtValue *values = new_floats(SHAPE(3), FLOATS(1, 2, 3));
    OrtValue *map = NULL;
    OK(ort->CreateValue(VALUES(keys, values), ONNX_TYPE_MAP, &map));
    ort->ReleaseValue(keys);
    ort->ReleaseValue(values);
    CU_ASSERT(map_holds(map, TEXTS("fig", "pear"), FLOATS(2, 1)));

    OrtSession *session = open_model("maps.onnx", NULL);
    OrtValue *rows = run_one(session, "prices", map, "rows");
    OrtValue *row = item_of(rows, 0);
    CU_ASSERT(map_holds(row, TEXTS("apple", "fig", "pear"), FLOATS(0, 2, 1)));

    OrtValue *again = NULL;
    OK(ort->CreateValue(VALUES(map, row), ONNX_TYPE_SEQUENCE, &again));
    ort->ReleaseValue(row);
    row = item_of(again, 1);
    CU_ASSERT(map_holds(row, TEXTS("apple", "fig", "pear"), FLOATS(0, 2, 1)));

    ort->ReleaseValue(row);
    ort->ReleaseValue(again);
    ort->ReleaseValue(rows);
    ort->ReleaseValue(map);
    ort->ReleaseSession(session);
}

static void an_optional_is_its_value_or_is_left_out(void)
{
    OrtSession *session = open_model("optionals.onnx", NULL);
    OrtValue *x = new_floats(SHAPE(1), FLOATS(5));
    OrtValue *same = run_one(session, "x", x, "same");
    CU_ASSERT(has_floats(same, FLOATS(5)));

    OrtValue *outputs[2] = {NULL};
    int has_value = true;
    OK(ort->Run(session, NULL, NULL, NULL, 0, TEXTS("is_given", "same"), outputs));
    OK(ort->HasValue(outputs[1], &has_value));
    CU_ASSERT(!*(bool *)data_of(outputs[0]) && !has_value);

    ort->ReleaseValue(outputs[0]);
    ort->ReleaseValue(outputs[1]);
    ort->ReleaseValue(same);
    ort->ReleaseValue(x);
    ort->ReleaseSession(session);
}

static void pairs_are_added_replaced_and_removed(void)
{
    OrtKeyValuePairs *pairs = NULL;
    ort->CreateKeyValuePairs(&pairs);
    ort->AddKeyValuePair(pairs, "b", "1");
    ort->AddKeyValuePair(pairs, "c", "2");
    ort->AddKeyValuePair(pairs, "a", "3");
    ort->AddKeyValuePair(pairs, "c", "4");
    ort->RemoveKeyValuePair(pairs, "b");

    const char *const *keys = NULL;
    const char *const *values = NULL;
    size_t count = 0;
    ort->GetKeyValuePairs(pairs, &keys, &values, &count);
    REQUIRE(count == 2 && ort->GetKeyValue(pairs, "b") == NULL);
    CU_ASSERT_STRING_EQUAL(ort->GetKeyValue(pairs, "c"), "4");
    CU_ASSERT_STRING_EQUAL(ort->GetKeyValue(pairs, keys[0]), values[0]);
    ort->ReleaseKeyValuePairs(pairs);
}

const test_case value_cases[] = {
    TEST(a_tensor_borrows_the_programs_memory),
    TEST(a_tensor_goes_back_to_its_allocator),
    TEST(unaligned_memory_is_read_and_written),
    TEST(four_bit_elements_are_packed),
    TEST(strings_are_filled_and_read),
    TEST(strings_go_through_a_model),
    TEST(a_sequence_shares_its_tensors_and_outlives_them),
    TEST(containers_of_the_wrong_parts_are_refused),
    TEST(maps_are_read_in_the_order_of_their_keys),
    TEST(an_optional_is_its_value_or_is_left_out),
    TEST(pairs_are_added_replaced_and_removed),
    {0},
};
