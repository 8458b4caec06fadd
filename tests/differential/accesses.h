#pragma once

#include <vector>

#include "differential/expressions.h"

namespace gridlock::differential {

// Random loads, stores and atomics that cannot race: a thread writes only its own cells, or adds to counters.
class Accesses {
 public:
  // Lays out the program's memory, and emits the code that fills its shared and local part.
  Accesses(Assembler& code, Random& random, Expressions& values, Program& program);

  // From memory that nothing writes.
  void load_input();
  void load_input_by_wide_index();
  Value poll_input();
  // A pointer into the input. Each call of the result loads through it and moves it on, up to eight times.
  std::function<void()> walk_input();
  // Through a generic pointer to either of two spaces.
  void access_either_cell();
  void access_own_cell();
  void count();
  void store_shared_cell();
  // The caller orders this against the owner's stores.
  void load_shared_cell_of(const Value& thread_in_block);
  void store_result();

 private:
  // Each row has a cell for every thread that can see the space.
  struct Table {
    Space space;
    uint32_t offset = 0;
    uint32_t rows = 1;
    uint32_t columns = 1;
    uint32_t cell_bytes = 4;
    bool reversed = false;
    bool transposed = false;
  };
  struct Element {
    unsigned bytes = 4;
    unsigned count = 1;
    bool is_signed = false;

    [[nodiscard]] unsigned size() const { return bytes * count; }
    [[nodiscard]] std::string suffix() const;
  };
  struct Address {
    std::string space;  // ".global", or empty for a generic one
    Value base;
    int64_t offset = 0;

    [[nodiscard]] std::string text() const;
  };

  Table add_table(Space space, uint32_t cell_bytes, uint32_t rows);
  void fill(const Table& table);
  Element element_within(uint32_t bytes);
  Value scaled(const Value& index, uint32_t bytes, bool is_signed);
  Value own_column(const Table& table) const;
  Value any_row(const Table& table);
  Address generic(const Address& address);
  Address address_in(Space space, const Value& byte, int64_t offset);
  Address cell(const Table& table, const Value& row, Value column, Element element);
  std::vector<Value> load(const Address& address, Element element, std::string_view manner, const Guard& guard = {});
  void load_and_use(const Address& address, Element element, std::string_view manner = "", const Guard& guard = {});
  void store(const Address& address, Element element, const std::vector<Value>& sources, const Guard& guard = {});
  void store_anything(const Address& address, Element element, const Guard& guard = {});
  Value add_atomically(const Address& address, const Value& amount);

  Assembler& code_;
  Random& random_;
  Expressions& values_;
  Program& program_;
  std::array<Value, 3> starts_;  // by space
  Table results_;
  Table shared_;
  std::vector<Table> tables_;
};

}  // namespace gridlock::differential
