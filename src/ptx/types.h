// PTX's types and state spaces.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace gridlock::ptx {

enum class Type : uint8_t {
#define TYPE(enumerator, name, kind, bits) k##enumerator,
#include "ptx/types.inc"
#undef TYPE
};

enum class Kind : uint8_t { kPredicate, kBits, kUnsigned, kSigned, kFloat, kOther };

Kind kind(Type type);
unsigned bits(Type type);
inline unsigned bytes(Type type) { return (bits(type) + 7) / 8; }
std::string_view name(Type type);
std::optional<Type> type_named(std::string_view name);  // "u32", without the dot
Type type_of(Kind kind, unsigned bits);

inline bool is_signed(Type type) { return kind(type) == Kind::kSigned; }
inline bool is_float(Type type) { return kind(type) == Kind::kFloat; }

enum class Space : uint8_t { kRegister, kGlobal, kConstant, kShared, kLocal, kParam };

}  // namespace gridlock::ptx
