#include "conformance/suite/kernel.h"

#include <fmt/format.h>

#include <cstring>
#include <map>

#include "conformance/suite/forms.h"
#include "conformance/suite/operands.h"

namespace gridlock::conformance {
namespace {

constexpr unsigned kMostResults = 128;

// The inputs and the outputs are tables with a column for each operand, of its register's width.
constexpr size_t kColumnBytes = 8;

constexpr std::string_view kPrologue = R"(
.address_size 64
.visible .entry run(.param .u64 inputs, .param .u64 outputs) {
.reg .pred %p;
.reg .b16 %h, %flag;
.reg .b32 %r, %s, %case, %scratch, %mine, %tile;
.reg .b64 %a, %b, %r64, %global_tile, %in2, %in4, %in8, %out2, %out4, %out8;
ld.param.u64 %global_tile, [inputs];
ld.param.u64 %b, [outputs];
mov.u32 %r, %ctaid.x;
mov.u32 %case, %tid.x;
mad.lo.u32 %case, %r, 128, %case;
mad.wide.u32 %in2, %case, 2, %global_tile;
mad.wide.u32 %in4, %case, 4, %global_tile;
mad.wide.u32 %in8, %case, 8, %global_tile;
mad.wide.u32 %out2, %case, 2, %b;
mad.wide.u32 %out4, %case, 4, %b;
mad.wide.u32 %out8, %case, 8, %b;
)";

constexpr std::string_view kScratch = R"(.shared .align 1024 .b8 scratch[4096];
mov.u32 %scratch, scratch;
and.b32 %r, %case, 96;
mad.lo.u32 %scratch, %r, 32, %scratch;
mov.u32 %r, %laneid;
mad.lo.u32 %mine, %r, 16, %scratch;
)";

// Every warp copies the whole tile, so that none has to wait for another.
constexpr std::string_view kTile = R"(.shared .align 1024 .b8 tile[32768];
.reg .b32 %offset, %word;
mov.u32 %tile, tile;
shl.b32 %offset, %r, 2;
copy:
cvt.u64.u32 %a, %offset;
add.u64 %a, %a, %global_tile;
ld.global.b32 %word, [%a];
add.u32 %r, %tile, %offset;
st.shared.b32 [%r], %word;
add.u32 %offset, %offset, 128;
setp.lt.u32 %p, %offset, 32768;
@%p bra copy;
fence.proxy.async;
bar.warp.sync -1;
)";

bool is_matrix_form(const std::string& form) {
  return form.find("mma") != std::string::npos || form.find("matrix") != std::string::npos;
}

std::string register_type(const std::string& kind) {
  return kind == "pred" ? kind : fmt::format("b{}", 8 * register_bytes(kind));
}

class KernelWriter {
 public:
  KernelWriter(const std::vector<std::string>& forms, std::string_view target) {
    const bool is_matrix = is_matrix_form(forms[0]);
    kernel_ = {.forms = forms, .cases = is_matrix ? kBlockThreads : kMostCases};
    kernel_.ptx = fmt::format(".version 8.8\n.target {}{}", target, kPrologue);
    if (is_matrix) kernel_.ptx += kScratch;
    if (const std::string tile = parse_form(forms[0]).tile(); !tile.empty()) add_tile(tile);
    for (const std::string& form : forms) add_form(parse_form(form));
    kernel_.ptx += "ret;\n}\n";
  }

  Kernel take() { return std::move(kernel_); }

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
    kernel_.ptx += fmt::format(text, std::forward<Arguments>(arguments)...) + ";\n";
  }

  size_t add_column(const std::string& kind, unsigned position, size_t count) {
    const size_t offset = kernel_.inputs.size();
    const unsigned bytes = register_bytes(kind);
    const std::vector<uint64_t>& values = operands(kind, position);
    kernel_.inputs.resize(offset + count * bytes);
    for (size_t i = 0; i < count; ++i) std::memcpy(&kernel_.inputs[offset + i * bytes], &values[i], bytes);
    return offset;
  }

  void add_tile(const std::string& kind) {
    for (const unsigned half : {1000, 1001}) add_column(kind, half, kMostCases);
    kernel_.ptx += kTile;
  }

  std::string input(const std::string& kind, unsigned position) {
    std::string& name = loaded_[{kind, position}];
    if (!name.empty()) return name;
    name = fmt::format("%{}_{}_", kind, position);
    const size_t offset = add_column(kind, position, kernel_.cases);
    line(".reg .{} {}", register_type(kind), name);
    if (kind == "pred") {
      line("ld.global.b16 %flag, [%in2+{}]; setp.ne.b16 {}, %flag, 0", offset, name);
    } else {
      line("ld.global.{} {}, [%in{}+{}]", register_type(kind), name, register_bytes(kind), offset);
    }
    return name;
  }

  // Declares a register for a result, and adds what stores it to `stores`.
  std::string result(const std::string& kind, std::string& stores) {
    const size_t offset = kernel_.output_bytes;
    kernel_.output_bytes += kernel_.cases * kColumnBytes;
    std::string name = fmt::format("%result{}_", offset / (kernel_.cases * kColumnBytes));
    line(".reg .{} {}", register_type(kind), name);
    if (kind == "pred") {
      stores += fmt::format("; selp.b16 %flag, 1, 0, {}; st.global.b16 [%out2+{}], %flag", name, offset);
    } else {
      stores += fmt::format("; st.global.{} [%out{}+{}], {}", register_type(kind), register_bytes(kind), offset, name);
    }
    return name;
  }

  void add_form(const ParsedForm& form) {
    std::string text = form.text[0];
    std::string stores;
    unsigned position = 0;
    for (size_t i = 0; i < form.holes.size(); ++i) {
      const auto& [role, kind] = form.holes[i];
      std::string name = "%tile";
      if (role == '<') name = input(kind, position++);
      if (role == '>' || role == '=') name = result(kind, stores);
      if (role == '=') line("mov.{} {}, {}", register_type(kind), name, input(kind, position++));
      text += name + form.text[i + 1];
    }
    line("{}{}", text, stores);
  }

  Kernel kernel_;
  std::map<std::pair<std::string, unsigned>, std::string> loaded_;
};

}  // namespace

std::vector<Results> Kernel::results(std::span<const std::byte> outputs) const {
  std::vector<Results> all;
  const std::byte* column = outputs.data();
  for (const std::string& form : forms) {
    const std::vector<std::string> kinds = parse_form(form).results();
    uint64_t* next = all.emplace_back(kinds.size() * cases).data();
    for (const std::string& kind : kinds) {
      const unsigned bytes = register_bytes(kind);
      for (unsigned i = 0; i < cases; ++i) std::memcpy(next++, column + i * bytes, bytes);
      column += cases * kColumnBytes;
    }
  }
  return all;
}

std::vector<std::vector<std::string>> group_forms(const std::vector<std::string>& forms) {
  std::vector<std::vector<std::string>> groups;
  std::pair<bool, std::string> current;
  size_t results = kMostResults;
  for (const std::string& form : forms) {
    const ParsedForm parsed = parse_form(form);
    const std::pair needs{is_matrix_form(form), parsed.tile()};
    results += parsed.results().size();
    if (needs != current || results > kMostResults) {
      groups.emplace_back();
      current = needs;
      results = parsed.results().size();
    }
    groups.back().push_back(form);
  }
  return groups;
}

Kernel make_kernel(const std::vector<std::string>& forms, std::string_view target) {
  return KernelWriter(forms, target).take();
}

}  // namespace gridlock::conformance
