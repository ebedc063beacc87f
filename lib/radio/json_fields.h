// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/neurojscc/core/error.h>

#include <nlohmann/json.hpp>

#include <set>
#include <string>
#include <type_traits>

namespace gr::neurojscc::radio {

inline nlohmann::json parse_json(std::string_view text, const char* what)
{
    auto json = nlohmann::json::parse(text, nullptr, false);
    require(!json.is_discarded(), "{}: not valid JSON", what);
    return json;
}

// Reads the keys of a JSON object, each optional, with errors that name the key.
class json_fields
{
public:
    json_fields(const nlohmann::json& object, const char* what) : d_object(object), d_what(what)
    {
        require(object.is_object(), "{}: expected a JSON object", what);
    }

    // Returns whether the key is there.
    template <class T>
    bool read(const char* key, T& value)
    {
        d_known.insert(key);
        const auto found = d_object.find(key);
        if (found == d_object.end())
            return false;
        try {
            found->get_to(value);
        } catch (const nlohmann::json::exception&) {
            fail("{}: {} has the wrong type", d_what, key);
        }
        if constexpr (std::is_integral_v<T>)
            require(found->template get<double>() == static_cast<double>(value),
                    "{}: {} must be a whole number within range", d_what, key);
        return true;
    }

    void refuse_others() const
    {
        for (const auto& item : d_object.items())
            require(d_known.contains(item.key()), "{}: unknown key {}", d_what, item.key());
    }

private:
    const nlohmann::json& d_object;
    const char* d_what;
    std::set<std::string> d_known;
};

} // namespace gr::neurojscc::radio
