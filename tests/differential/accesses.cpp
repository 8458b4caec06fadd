#include "differential/accesses.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "support/numbers.h"

namespace gridlock::differential {
namespace {

// Global memory starts with the input, so that a lane that runs below it under a false guard is out of bounds.
constexpr uint32_t kInputBytes = 4096;
constexpr uint32_t kCounters = 16;
constexpr std::array kSpaceNames{".global", ".shared", ".local"};

std::string list_of(const std::vector<Value>& values) {
  std::string text;
  for (const Value& value : values) text += (text.empty() ? "" : ", ") + value.text;
  return values.size() == 1 ? text : "{" + text + "}";
}

}  // namespace

std::string Accesses::Element::suffix() const {
  return fmt::format("{}.{}{}", count == 1 ? "" : fmt::format(".v{}", count), is_signed ? 's' : 'u', 8 * bytes);
}

std::string Accesses::Address::text() const { return fmt::format("[{}+{}]", base.text, offset); }

Accesses::Accesses(Assembler& code, Random& random, Expressions& values, Program& program)
    : code_(code), random_(random), values_(values), program_(program) {
  const auto start = [](Space space) { return [space](const Thread&) { return start_of(space); }; };
  const Value parameter = code.read("ld.param.u64", "[memory]", 64, start(Space::kGlobal));
  starts_ = {code.read("cvta.to.global.u64", parameter.text, 64, start(Space::kGlobal)),
             code.read("mov.u64", "in_shared", 64, start(Space::kShared)),
             code.read("mov.u64", "in_local", 64, start(Space::kLocal))};

  program.memory.resize(kInputBytes + 4 * kCounters);
  results_ = add_table(Space::kGlobal, 4, 1);
  for (const Space space : {Space::kShared, Space::kGlobal, random.one_of({Space::kGlobal, Space::kLocal})}) {
    const Table table = add_table(space, random.one_of({1, 2, 4, 4, 4, 8, 16}), random.one_of({1, 2, 4}));
    if (space != Space::kGlobal) fill(table);
    tables_.push_back(table);
  }
  shared_ = tables_[0];
  std::ranges::generate(program.memory, [&] { return random.bits(); });
}

Accesses::Table Accesses::add_table(Space space, uint32_t cell_bytes, uint32_t rows) {
  Table table{space, 0, rows, 1, cell_bytes, random_.percent(15), random_.percent(25)};
  if (space != Space::kLocal) table.columns = program_.block.volume();
  if (space == Space::kGlobal) table.columns *= program_.grid.volume();
  const uint32_t bytes = rows * table.columns * cell_bytes;
  if (space == Space::kGlobal) {
    table.offset = round_up<uint32_t>(program_.memory.size(), 16);
    program_.memory.resize(table.offset + bytes);
  } else {
    (space == Space::kShared ? program_.shared_bytes : program_.local_bytes) = bytes;
  }
  return table;
}

void Accesses::fill(const Table& table) {
  const Element whole{std::min(table.cell_bytes, 4U), std::max(table.cell_bytes / 4, 1U)};
  for (uint32_t row = 0; row < table.rows; ++row) {
    const Value value = code_.compute("add.s32", {values_.thread_in_grid, constant(77 * row)});
    store(cell(table, constant(row), own_column(table), whole), whole, std::vector(whole.count, value));
  }
}

Accesses::Element Accesses::element_within(uint32_t bytes) {
  for (;;) {
    const Element element{random_.one_of({1U, 2U, 4U, 4U, 4U, 8U}), random_.one_of({1U, 1U, 1U, 2U, 4U}),
                          random_.percent(30)};
    if (element.size() <= bytes) return element;
  }
}

Value Accesses::scaled(const Value& index, uint32_t bytes, bool is_signed) {
  if (random_.percent(70)) return code_.compute(is_signed ? "mul.wide.s32" : "mul.wide.u32", {index, constant(bytes)});
  const Value wide = code_.compute(is_signed ? "cvt.s64.s32" : "cvt.u64.u32", {index});
  return code_.compute("shl.b64", {wide, constant(std::countr_zero(bytes))});
}

Value Accesses::own_column(const Table& table) const {
  if (table.space == Space::kLocal) return constant(0);
  return table.space == Space::kShared ? values_.thread_in_block : values_.thread_in_grid;
}

Value Accesses::any_row(const Table& table) {
  if (random_.percent(60)) return constant(random_.below(table.rows));
  return code_.compute("and.b32", {values_.any(), constant(table.rows - 1)});
}

Accesses::Address Accesses::generic(const Address& address) {
  if (address.space.empty()) return address;
  const auto unchanged = [base = address.base](const Thread& thread) { return thread[base]; };
  return {"", code_.read("cvta" + address.space + ".u64", address.base.text, 64, unchanged), address.offset};
}

Accesses::Address Accesses::address_in(Space space, const Value& byte, int64_t offset) {
  const auto number = static_cast<size_t>(space);
  const Address address{kSpaceNames[number], code_.compute("add.s64", {starts_[number], byte}), offset};
  return random_.percent(80) ? address : generic(address);
}

Accesses::Address Accesses::cell(const Table& table, const Value& row, Value column, Element element) {
  if (table.reversed) column = code_.compute("sub.s32", {constant(table.columns - 1), column});
  const Value index = table.transposed ? code_.compute("mad.lo.s32", {column, constant(table.rows), row})
                                       : code_.compute("mad.lo.s32", {row, constant(table.columns), column});
  const uint32_t part = element.size() * random_.below(table.cell_bytes / element.size());
  return address_in(table.space, scaled(index, table.cell_bytes, random_.percent(50)), table.offset + part);
}

std::vector<Value> Accesses::load(const Address& address, Element element, std::string_view manner,
                                  const Guard& guard) {
  std::vector<Value> targets(element.count);
  const unsigned bits = element.bytes == 8 ? 64 : 32;
  for (Value& target : targets) target = guard.predicate ? code_.copy_of(constant(7, bits)) : code_.new_register(bits);
  const auto run = [=](Thread& thread) {
    const uint8_t* bytes = thread.at(thread[address.base] + address.offset, element.size());
    for (const Value& target : targets) {
      uint64_t value = 0;
      std::memcpy(&value, bytes, element.bytes);
      thread.set(target, element.is_signed ? sign_extend(value, 8 * element.bytes) : value);
      bytes += element.bytes;
    }
  };
  code_.emit(fmt::format("ld{}{}{} {}, {}", manner, address.space, element.suffix(), list_of(targets), address.text()),
             run, guard);
  return targets;
}

void Accesses::load_and_use(const Address& address, Element element, std::string_view manner, const Guard& guard) {
  for (const Value& value : load(address, element, manner, guard)) values_.use(value);
}

void Accesses::store(const Address& address, Element element, const std::vector<Value>& sources, const Guard& guard) {
  const auto run = [=](Thread& thread) {
    uint8_t* bytes = thread.at(thread[address.base] + address.offset, element.size());
    for (const Value& source : sources) {
      const uint64_t value = thread[source];
      std::memcpy(bytes, &value, element.bytes);
      bytes += element.bytes;
    }
  };
  code_.emit(fmt::format("st{}{} {}, {}", address.space, element.suffix(), address.text(), list_of(sources)), run,
             guard);
}

void Accesses::store_anything(const Address& address, Element element, const Guard& guard) {
  std::vector<Value> sources(element.count);
  for (Value& source : sources) source = code_.copy_of(values_.any(element.bytes == 8 ? 64 : 32));
  store(address, element, sources, guard);
}

Value Accesses::add_atomically(const Address& address, const Value& amount) {
  Value old = code_.new_register();
  code_.emit(fmt::format("atom{}.add.u32 {}, {}, {}", address.space, old.text, address.text(), amount.text),
             [=](Thread& thread) {
               auto* word = reinterpret_cast<uint32_t*>(thread.at(thread[address.base] + address.offset, 4));
               thread.set(old, std::exchange(*word, *word + thread[amount]));
             });
  return old;
}

void Accesses::load_input() {
  const Element element = element_within(16);
  const uint32_t size = element.size();
  const uint32_t count = kInputBytes / size;
  const char* manner = random_.percent(10) ? ".volatile" : "";
  Value index = values_.index();
  if (random_.percent(25)) {
    index = code_.compute(random_.one_of({"and.b32", "min.u32", "rem.u32"}), {index, constant(count - 1)});
    return load_and_use(address_in(Space::kGlobal, scaled(index, size, random_.percent(50)), 0), element, manner);
  }
  // The guard is on index + lead, so a signed index may be negative, and an unsigned one may have wrapped.
  const bool is_signed = random_.percent(50);
  const uint32_t lead = is_signed ? random_.one_of({0U, 1U, 16U, count / 2}) : 0;
  if (random_.percent(40)) index = code_.compute("sub.s32", {index, constant(random_.one_of({1, 1, 2, 17}))});
  const Value from_start = code_.compute("add.s32", {index, constant(lead)});
  const Value inside = code_.compute("setp.lt.u32", {from_start, constant(random_.one_of({count, count, lead + 40}))});
  const Address address = address_in(Space::kGlobal, scaled(index, size, is_signed), lead * size);
  if (random_.percent(40)) return load_and_use(address, element, manner, {inside});
  const Label after = code_.new_label();
  code_.jump(after, {inside, true});
  load_and_use(address, element, manner);
  code_.place(after);
}

// The index may wrap between two lanes before it is widened, and a 64-bit offset brings one side back in range.
void Accesses::load_input_by_wide_index() {
  const Element element = element_within(16);
  const int64_t edge =
      random_.one_of<int64_t>({0, 0x80000000, -0x80000000LL, 0x100000000}) - random_.one_of({0, 20, 64});
  const Value narrow = code_.compute("add.s32", {values_.index(), constant(edge)});
  const Value wide = code_.compute(random_.one_of({"cvt.u64.u32", "cvt.s64.s32"}), {narrow});
  const Value index = code_.compute("sub.s64", {wide, constant(edge - random_.one_of({0, 40}), 64)});
  const Value inside = code_.compute("setp.lt.u64", {index, constant(kInputBytes / element.size(), 64)});
  const Value byte = code_.compute("mul.lo.s64", {index, constant(element.size(), 64)});
  load_and_use(address_in(Space::kGlobal, byte, 0), element, "", {inside});
}

std::function<void()> Accesses::walk_input() {
  const Value first = code_.compute("and.b32", {values_.index(), constant(255)});
  const Address address = address_in(Space::kGlobal, scaled(first, 4, random_.percent(50)), kInputBytes / 4);
  const Value distance = code_.compute("and.b32", {values_.any(), constant(31)});
  const Value step = random_.percent(50) ? constant(random_.one_of({4, -4, 128}), 64) : scaled(distance, 4, false);
  return [=, this] {
    load_and_use(address, {});
    code_.assign(address.base, "add.s64", {address.base, step});
  };
}

void Accesses::access_either_cell() {
  const std::array tables{random_.one_of(tables_), random_.one_of(tables_)};
  const Element element = element_within(std::min(tables[0].cell_bytes, tables[1].cell_bytes));
  const auto pointer = [&](const Table& table) {
    const Address address = generic(cell(table, any_row(table), own_column(table), element));
    return code_.compute("add.s64", {address.base, constant(address.offset, 64)});
  };
  const Address chosen{"", code_.compute("selp.b64", {pointer(tables[0]), pointer(tables[1]), values_.condition()})};
  random_.percent(50) ? store_anything(chosen, element) : load_and_use(chosen, element);
}

Value Accesses::poll_input() {
  const Value index = code_.compute("and.b32", {values_.index(), constant(kInputBytes / 4 - 1)});
  const char* manner = random_.one_of({"", ".volatile", ".acquire.gpu"});
  return load(address_in(Space::kGlobal, scaled(index, 4, false), 0), {}, manner)[0];
}

void Accesses::access_own_cell() {
  const Table table = random_.one_of(tables_);
  if (table.space != Space::kLocal && table.cell_bytes >= 4 && random_.percent(15)) {
    return values_.use(add_atomically(cell(table, any_row(table), own_column(table), {}), values_.any()));
  }
  const Element element = element_within(table.cell_bytes);
  const Address address = cell(table, any_row(table), own_column(table), element);
  const Guard guard = random_.percent(20) ? Guard{values_.condition(), random_.percent(50)} : Guard{};
  if (random_.percent(60)) store_anything(address, element, guard);
  if (random_.percent(60)) load_and_use(address, element, "", guard);
}

void Accesses::count() {
  const Value counter = code_.compute("and.b32", {values_.any(), constant(kCounters - 1)});
  add_atomically(address_in(Space::kGlobal, scaled(counter, 4, false), kInputBytes), values_.any());
}

void Accesses::store_shared_cell() {
  const Element element = element_within(shared_.cell_bytes);
  store_anything(cell(shared_, any_row(shared_), own_column(shared_), element), element);
}

void Accesses::load_shared_cell_of(const Value& thread_in_block) {
  const Element element = element_within(shared_.cell_bytes);
  load_and_use(cell(shared_, any_row(shared_), thread_in_block, element), element);
}

void Accesses::store_result() { store(cell(results_, constant(0), own_column(results_), {}), {}, {values_.checksum}); }

}  // namespace gridlock::differential
