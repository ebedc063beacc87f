# SPDX-License-Identifier: GPL-3.0-or-later
function(neurojscc_fuzzer name folder)
    add_executable(fuzz_${name} ${name}.cc)
    target_link_libraries(fuzz_${name} PRIVATE neurojscc_${folder})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endfunction()

neurojscc_fuzzer(recording events)
neurojscc_fuzzer(packets events)
neurojscc_fuzzer(model link)
