# Writes generated/chosen_operators.h, which says for each operator whether the build holds it.

set(operator_list ${PROJECT_SOURCE_DIR}/ops/shared/operators.def)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${operator_list})
file(STRINGS ${operator_list} operator_lines REGEX "^RN_OPERATOR")

string(REGEX REPLACE "[, \t\r\n]+" ";" wanted_operators "${RUNNEL_OPERATORS}")
list(REMOVE_ITEM wanted_operators "")

# The compiler makes these of its own accord: for a function's results, and for a stream's layout.
if(wanted_operators)
    list(APPEND wanted_operators Identity Transpose)
endif()

set(unknown_operators ${wanted_operators})
set(chosen_operators "#define RN_HAS(id) RN_HAS_##id\n")

foreach(line ${operator_lines})
    string(REGEX MATCH "\\(([a-z0-9_]+), \"(.*)\", \"(.+)\"\\)" match "${line}")
    set(id ${CMAKE_MATCH_1})
    string(REGEX REPLACE "^\\." "" name "${CMAKE_MATCH_2}.${CMAKE_MATCH_3}")

    if(NOT wanted_operators OR name IN_LIST wanted_operators)
        string(APPEND chosen_operators "#define RN_HAS_${id} 1\n")
    else()
        string(APPEND chosen_operators "#define RN_HAS_${id} 0\n")
    endif()
    list(REMOVE_ITEM unknown_operators ${name})
endforeach()

if(unknown_operators)
    list(JOIN unknown_operators ", " names)
    message(FATAL_ERROR "RUNNEL_OPERATORS names operators that Runnel does not have: ${names}. "
        "`runnel ops MODEL ...` prints the list that models need.")
endif()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/chosen_operators.h
    CONTENT "${chosen_operators}" @ONLY)

# Every table points at every family of kernels, so the linker cannot tell which are of no use.
# family_serves(FAMILY OPERATOR ...) leaves a large one out of a build that has none of its callers.
function(family_serves family)
    foreach(operator ${ARGN})
        if(NOT wanted_operators OR operator IN_LIST wanted_operators)
            return()
        endif()
    endforeach()
    set(idle_families ${idle_families} ${family} PARENT_SCOPE)
endfunction()

family_serves(attention_rows runnel.Attention)
family_serves(attention_tiles runnel.Attention)
family_serves(block_gemm runnel.BlockMatMul runnel.Experts)
family_serves(integer_gemm runnel.IntegerConv runnel.IntegerMatMul MatMulInteger QLinearMatMul
    com.microsoft.DynamicQuantizeLSTM)
family_serves(linear_attention LinearAttention)
family_serves(integer_winograd runnel.IntegerConv runnel.IntegerMatMul)
family_serves(quantization runnel.Quantize runnel.Dequantize runnel.Lookup runnel.QuantizedAdd
    runnel.QuantizedMul DynamicQuantizeLinear com.microsoft.DynamicQuantizeLSTM)
family_serves(byte_pooling runnel.QuantizedAveragePool runnel.QuantizedGlobalAveragePool
    runnel.QuantizedMaxPool)

set(pools AveragePool GlobalAveragePool GlobalLpPool GlobalMaxPool LpPool MaxPool)
family_serves(planes ${pools})
family_serves(pooling ${pools})
family_serves(fold ${pools} ArgMax ArgMin Hardmax LpNormalization ReduceL1 ReduceL2 ReduceLogSum
    ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare
    com.microsoft.BeamSearch com.microsoft.GreedySearch com.microsoft.Sampling
    com.microsoft.WhisperBeamSearch)

# Tables for unwinding the stack would be a tenth of such a build. With -g, debuggers have their own.
if(wanted_operators)
    add_compile_options(-fno-asynchronous-unwind-tables)

    # Loops stay aligned, which is what matters for speed.
    add_compile_options(-falign-functions=1 $<$<C_COMPILER_ID:GNU>:-falign-jumps=1>)
endif()
