// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/core/error.h>

#include <cppunit/extensions/HelperMacros.h>
#include <hwy/targets.h>

#include <cstdlib>
#include <filesystem>
#include <string>

namespace gr::neurojscc::testing {

// Runs `check` once with each instruction set that both the build and this processor have.
template <class Check>
void for_each_instruction_set(const Check& check)
{
    struct restore {
        ~restore() { hwy::SetSupportedTargetsForTest(0); }
    } const on_exit;
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        check();
    }
}

// Asserts that `action` throws our error, with `cause` in its message.
template <class Action>
void assert_refused(const std::string& cause, const Action& action)
{
    try {
        action();
    } catch (const error& refusal) {
        CPPUNIT_ASSERT_MESSAGE(refusal.what(),
                               std::string(refusal.what()).find(cause) != std::string::npos);
        return;
    }
    CPPUNIT_FAIL("not refused: " + cause);
}

class temporary_folder
{
public:
    temporary_folder()
    {
        std::string name = std::filesystem::temp_directory_path() / "neurojscc-XXXXXX";
        CPPUNIT_ASSERT(mkdtemp(name.data()));
        d_path = name;
    }
    temporary_folder(const temporary_folder&) = delete;
    temporary_folder& operator=(const temporary_folder&) = delete;
    ~temporary_folder()
    {
        std::error_code ignored;
        std::filesystem::remove_all(d_path, ignored);
    }

    const std::filesystem::path& path() const { return d_path; }

private:
    std::filesystem::path d_path;
};

} // namespace gr::neurojscc::testing
