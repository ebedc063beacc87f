// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>

#include <string>

namespace gr::neurojscc {

// Counts a decoder's spikes, and publishes a dictionary on the port "decisions" for each example:
//
//   index, and any other keys of the example_start tag but its label
//   label       the decided class's name, or "unsure"
//   class       its number, or -1
//   confidence  from 1 / classes to 1
//   step        after how many steps the lead no longer changed
//   steps       how many were seen
//   counts      the spikes of each class
//   leaders     the class in the lead after each step
//   classes     the names of all
//
// An example that ends before the length in its tag gets no decision. One of no stated length is
// decided at the next tag or at the end of the stream.
//
// The optional output gives each class's spikes so far, as a share of the example's length.
class rate_decision : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<rate_decision>;

    // Decides as soon as the confidence reaches `early`; 0 waits for the example's end. A
    // confidence below `unsure` gives no class.
    static sptr make(const std::string& model = "demo", double early = 0, double unsure = 0);

    virtual void set_early(double early) = 0;
    virtual void set_unsure(double unsure) = 0;
    virtual std::uint64_t decided() const = 0;
    virtual std::uint64_t cut_short() const = 0;
};

} // namespace gr::neurojscc
