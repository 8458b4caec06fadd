#include "binary/fatbin.h"

#include <fmt/format.h>
#include <lz4.h>
#include <zstd.h>

#include <array>

#include "binary/bytes.h"
#include "binary/cubin.h"
#include "support/text.h"

namespace gridlock::binary {
namespace {

// The format is undocumented. These layouts were read off the output of CUDA 12.9 and 13.0.
struct FatbinHeader {
  uint32_t magic;
  uint16_t version;
  uint16_t header_size;
  uint64_t entries_size;
};

struct EntryHeader {
  uint16_t kind;
  uint16_t version;
  uint32_t header_size;
  uint64_t padded_size;
  uint32_t compressed_size;
  uint32_t options_at;  // of a Span, for PTX
  uint32_t code_version;
  uint32_t sm;
  uint64_t name;
  uint64_t flags;
  uint64_t reserved;
  uint64_t uncompressed_size;
};

struct Span {
  uint32_t offset;  // from the start of the entry
  uint32_t size;
};

constexpr uint32_t kFatbinMagic = 0xBA55ED50;
constexpr uint16_t kPtxKind = 1;
constexpr uint16_t kCubinKind = 2;
constexpr uint64_t kLz4Flag = 0x2000;
constexpr uint64_t kZstdFlag = 0x8000;
constexpr uint64_t kExactTargetFlag = 0x100000;
constexpr uint64_t kFamilyTargetFlag = 0x200000;
constexpr uint64_t kLargestEntry = 1 << 30;

Entry read_entry(Cursor& entries) {
  const auto header = read_at<EntryHeader>(entries.rest(), 0);
  if (header.header_size < sizeof header) damaged();
  const std::string_view whole_header = entries.take(header.header_size);
  Entry entry{.target = {header.sm}, .payload = entries.take(header.padded_size)};
  if (header.kind == kPtxKind) entry.kind = Entry::Kind::kPtx;
  if (header.kind == kCubinKind) entry.kind = Entry::Kind::kCubin;
  if ((header.flags & kFamilyTargetFlag) != 0) entry.target.reach = Target::Reach::kFamily;
  if ((header.flags & kExactTargetFlag) != 0) entry.target.reach = Target::Reach::kExact;
  if ((header.flags & (kLz4Flag | kZstdFlag)) != 0) {
    entry.compression = (header.flags & kLz4Flag) != 0 ? Entry::Compression::kLz4 : Entry::Compression::kZstd;
    entry.payload = slice(entry.payload, 0, header.compressed_size);
    entry.uncompressed_size = header.uncompressed_size;
  }
  if (header.kind == kPtxKind && header.options_at != 0) {
    const auto options = read_at<Span>(whole_header, header.options_at);
    entry.ptxas_options = slice(whole_header, options.offset, options.size);
  }
  return entry;
}

Fatbin read_fatbin(Cursor& bytes) {
  const auto header = read_at<FatbinHeader>(bytes.rest(), 0);
  if (header.magic != kFatbinMagic || header.header_size < sizeof header) damaged();
  bytes.take(header.header_size);
  Fatbin fatbin;
  for (Cursor entries(bytes.take(header.entries_size)); !entries.at_end();) fatbin.push_back(read_entry(entries));
  return fatbin;
}

std::string decompressed(const Entry& entry) {
  if (entry.uncompressed_size > kLargestEntry || entry.payload.size() > kLargestEntry) damaged();
  std::string out(entry.uncompressed_size, '\0');
  const size_t size = entry.compression == Entry::Compression::kZstd
                          ? ZSTD_decompress(out.data(), out.size(), entry.payload.data(), entry.payload.size())
                          : LZ4_decompress_safe(entry.payload.data(), out.data(),
                                                static_cast<int>(entry.payload.size()), static_cast<int>(out.size()));
  if (size != out.size()) damaged();
  return out;
}

Target target_of_ptx(std::string_view text) {
  for (const std::string_view line : pieces_of(text, '\n')) {
    const std::string_view code = trimmed(line.substr(0, line.find("//")));
    const size_t name = code.find("sm_");
    if (!code.starts_with(".target") || name == std::string_view::npos) continue;
    Target target;
    const char* end = code.data() + code.size();
    const char* suffix = std::from_chars(code.data() + name + 3, end, target.sm).ptr;
    if (suffix != end && *suffix == 'a') target.reach = Target::Reach::kExact;
    if (suffix != end && *suffix == 'f') target.reach = Target::Reach::kFamily;
    return target;
  }
  throw InputError("this is not an executable, library, fatbin, cubin or PTX with a .target line");
}

}  // namespace

std::string Target::name() const {
  constexpr std::array kSuffixes = {"", "f", "a"};
  return fmt::format("sm_{}{}", sm, kSuffixes.at(static_cast<size_t>(reach)));
}

bool Target::ptx_runs_on(unsigned gpu_sm) const {
  return reach == Reach::kPortable ? sm <= gpu_sm : cubin_runs_on(gpu_sm);
}

bool Target::cubin_runs_on(unsigned gpu_sm) const {
  return reach == Reach::kExact ? sm == gpu_sm : sm / 10 == gpu_sm / 10 && sm <= gpu_sm;
}

std::string Entry::contents() const {
  std::string bytes = compression == Compression::kNone ? std::string(payload) : decompressed(*this);
  if (kind == Kind::kPtx) bytes.resize(std::min(bytes.size(), bytes.find('\0')));
  return bytes;
}

bool is_fatbin(std::string_view bytes) {
  return bytes.size() >= sizeof(FatbinHeader) && read_at<uint32_t>(bytes, 0) == kFatbinMagic;
}

std::vector<Fatbin> read_fatbins(std::string_view bytes) {
  std::vector<Fatbin> fatbins;
  for (Cursor cursor(bytes); !cursor.at_end();) {
    if (cursor.rest().front() == '\0') {
      cursor.take(1);  // the linker's padding
    } else {
      fatbins.push_back(read_fatbin(cursor));
    }
  }
  return fatbins;
}

std::string_view fatbin_bytes_at(const void* start) {
  const auto* bytes = static_cast<const char*>(start);
  const auto header = read_at<FatbinHeader>({bytes, sizeof(FatbinHeader)}, 0);
  if (header.magic != kFatbinMagic) damaged();
  return {bytes, header.header_size + header.entries_size};
}

Fatbin read_fatbin_at(const void* start) {
  Cursor cursor(fatbin_bytes_at(start));
  return read_fatbin(cursor);
}

Fatbin wrap_in_fatbin(std::string_view ptx_or_cubin) {
  if (Elf::is_elf(ptx_or_cubin)) {
    return {{.kind = Entry::Kind::kCubin, .target = target_of(Elf(ptx_or_cubin)), .payload = ptx_or_cubin}};
  }
  if (ptx_or_cubin.starts_with(kByteOrderMark)) ptx_or_cubin.remove_prefix(kByteOrderMark.size());
  return {{.kind = Entry::Kind::kPtx, .target = target_of_ptx(ptx_or_cubin), .payload = ptx_or_cubin}};
}

}  // namespace gridlock::binary
