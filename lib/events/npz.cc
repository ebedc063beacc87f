// SPDX-License-Identifier: GPL-3.0-or-later
// libzip finds the members. ISA-L inflates them, several times as fast as libzip's own zlib.
#include "events/npz.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zip.h>

#include <algorithm>
#include <array>

namespace gr::neurojscc::events {
namespace {

constexpr std::string_view extension = ".npy";
constexpr std::uint64_t largest_member = std::uint64_t{32} << 30;

class member_source : public byte_source
{
public:
    member_source(std::string name, std::shared_ptr<zip> archive, const zip_stat_t& entry)
        : d_name(std::move(name)), d_archive(std::move(archive)), d_entry(entry),
          d_file(zip_fopen_index(d_archive.get(), entry.index, ZIP_FL_COMPRESSED), zip_fclose)
    {
        if (!d_file)
            refuse(zip_strerror(d_archive.get()));
        isal_inflate_init(&d_inflater);
    }

    std::size_t read(std::span<std::uint8_t> room) override
    {
        const auto count = d_entry.comp_method == ZIP_CM_STORE ? read_stored(room) : inflate(room);
        d_checksum = crc32_gzip_refl(d_checksum, room.data(), count);
        d_offset += count;
        if (d_offset == d_entry.size && d_checksum != d_entry.crc)
            refuse("the array is damaged: its checksum is wrong");
        return count;
    }

private:
    [[noreturn]] void refuse(std::string_view why) const { refuse_at(d_name, d_offset, why); }

    std::size_t read_stored(std::span<std::uint8_t> room)
    {
        const auto count = zip_fread(d_file.get(), room.data(), room.size());
        if (count < 0)
            refuse(zip_file_strerror(d_file.get()));
        return count;
    }

    std::size_t inflate(std::span<std::uint8_t> room)
    {
        d_inflater.next_out = room.data();
        d_inflater.avail_out = std::min<std::size_t>(room.size(), 1 << 30);
        for (bool has_input = true; has_input && d_inflater.next_out == room.data() &&
                                    d_inflater.block_state != ISAL_BLOCK_FINISH;) {
            if (d_inflater.avail_in == 0) {
                d_inflater.next_in = d_input.data();
                d_inflater.avail_in = read_stored(d_input);
                has_input = d_inflater.avail_in > 0;
            }
            if (isal_inflate(&d_inflater) != ISAL_DECOMP_OK)
                refuse("the compressed array is damaged");
        }
        return d_inflater.next_out - room.data();
    }

    std::string d_name;
    std::shared_ptr<zip> d_archive;
    zip_stat_t d_entry;
    std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> d_file;
    inflate_state d_inflater{};
    std::array<std::uint8_t, 1 << 16> d_input{};
    std::uint64_t d_offset = 0;
    std::uint32_t d_checksum = 0;
};

std::shared_ptr<zip> open_archive(const std::string& name, std::uint64_t size, zip_source_t* source)
{
    zip_t* archive = source ? zip_open_from_source(source, ZIP_RDONLY, nullptr) : nullptr;
    if (!archive) {
        zip_source_free(source);
        refuse_at(name, size, "the archive is cut off or damaged: it does not end in a directory");
    }
    return {archive, zip_discard};
}

} // namespace

npz_archive::npz_archive(const std::filesystem::path& path)
    : d_name(path.string()),
      d_archive(open_archive(
          d_name, byte_stream(path).left(), zip_source_file_create(path.c_str(), 0, -1, nullptr)))
{
}

npz_archive::npz_archive(std::string name, byte_span file)
    : d_name(std::move(name)),
      d_archive(open_archive(
          d_name, file.size(), zip_source_buffer_create(file.data(), file.size(), 0, nullptr)))
{
}

std::vector<std::string> npz_archive::members() const
{
    std::vector<std::string> names;
    for (zip_int64_t i = 0; i < zip_get_num_entries(d_archive.get(), 0); ++i)
        if (const char* stored = zip_get_name(d_archive.get(), i, 0))
            if (const std::string_view name(stored); name.ends_with(extension))
                names.emplace_back(name.substr(0, name.size() - extension.size()));
    return names;
}

bool npz_archive::has(const std::string& member) const
{
    return zip_name_locate(d_archive.get(), (member + ".npy").c_str(), 0) >= 0;
}

stored_array npz_archive::array(const std::string& member) const
{
    zip_stat_t entry;
    require(zip_stat(d_archive.get(), (member + ".npy").c_str(), 0, &entry) == 0,
            "'{}' has no array called '{}'", d_name, excerpt(member));
    const auto name = fmt::format("{}:{}", d_name, excerpt(member));
    if (entry.comp_method != ZIP_CM_STORE && entry.comp_method != ZIP_CM_DEFLATE)
        refuse_at(name, 0, "the array is compressed in a way that NumPy does not use");
    if (entry.size > largest_member)
        refuse_at(name, 0, fmt::format("it expands to {} bytes; the limit is 32 GiB", entry.size));
    check_expansion(name, 0, entry.comp_size, entry.size);
    return stored_array::from_file([name, archive = d_archive, entry] {
        return byte_stream(name, std::make_unique<member_source>(name, archive, entry), entry.size);
    });
}

} // namespace gr::neurojscc::events
