// What an assembler can tell about a listing's registers.
#pragma once

#include <span>
#include <vector>

#include "abi/listing.h"
#include "profile/opcode.h"

namespace gridlock::profile {

// A value ends in `count` known bits.
struct LowBits {
  static constexpr uint32_t kMost = 16;

  uint32_t count = 0;
  uint32_t value = 0;

  [[nodiscard]] bool is_multiple_of(uint32_t power_of_two) const {
    return power_of_two <= 1U << count && value % power_of_two == 0;
  }
  bool operator==(const LowBits&) const = default;
};

class Registers {
 public:
  struct Facts {
    std::vector<uint32_t> writers;  // statements
    std::vector<uint32_t> readers;
    bool is_guard = false;
    bool varies = false;  // between lanes
    bool is_known = false;
    LowBits low;
  };

  Registers(std::span<const abi::Statement> listing, std::span<const Opcode> opcodes);

  [[nodiscard]] size_t size() const { return facts_.size(); }
  const Facts& operator[](uint32_t number) const { return facts_[number]; }
  [[nodiscard]] bool varies(const abi::ListedOperand& operand) const;
  [[nodiscard]] LowBits low_bits_of(const abi::ListedOperand& operand) const;

 private:
  Facts& at(uint32_t number);
  bool update(const abi::Statement& statement, const Opcode& opcode);
  [[nodiscard]] LowBits evaluate(const abi::Statement& statement, const Opcode& opcode) const;

  std::vector<Facts> facts_;
};

}  // namespace gridlock::profile
