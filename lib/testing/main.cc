// SPDX-License-Identifier: GPL-3.0-or-later
#include <cppunit/extensions/TestFactoryRegistry.h>
#include <cppunit/ui/text/TestRunner.h>

#include <cstdlib>

// Runs every test, or the suite or test named by the argument.
int main(int argc, char** argv) // NOLINT(bugprone-exception-escape)
{
    setenv("RC_PARAMS", "seed=1", /*overwrite=*/0);
    CppUnit::TextUi::TestRunner runner;
    runner.addTest(CppUnit::TestFactoryRegistry::getRegistry().makeTest());
    return runner.run(argc > 1 ? argv[1] : "") ? EXIT_SUCCESS : EXIT_FAILURE;
}
