// SPDX-License-Identifier: GPL-3.0-or-later
// Prints the values a CPU second that std::sort manages: std_sort SECONDS TYPE ROWS LENGTH
#include <algorithm>
#include <cstdint>
#include <ctime>
#include <iostream>
#include <random>
#include <string>
#include <vector>

namespace {

template <class T>
double rate(double seconds, std::size_t rows, std::size_t length)
{
    std::mt19937 chance(1); // NOLINT(bugprone-random-generator-seed)
    std::normal_distribution<float> normal;
    std::vector<T> values(rows * length);
    for (T& value : values)
        value = std::is_integral_v<T> ? static_cast<T>(chance()) : static_cast<T>(normal(chance));
    double spent = 0, sorted = 0;
    while (spent < seconds) {
        std::vector<T> copy = values;
        const std::clock_t start = std::clock();
        for (T* row = copy.data(); row < copy.data() + copy.size(); row += length)
            std::sort(row, row + length, std::greater{});
        spent += static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
        sorted += copy.front() >= copy[length - 1] ? static_cast<double>(copy.size()) : 0;
    }
    return sorted / spent;
}

} // namespace

int main(int argc, char** argv) // NOLINT(bugprone-exception-escape)
{
    if (argc != 5)
        return 2;
    const std::string type = argv[2];
    const auto measure = type == "uint8"   ? rate<std::uint8_t>
                         : type == "int16" ? rate<std::int16_t>
                                           : rate<float>;
    std::cout << measure(std::stod(argv[1]), std::stoul(argv[3]), std::stoul(argv[4])) << '\n';
}
