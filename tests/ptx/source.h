#pragma once

#include <gmock/gmock.h>

#include <string>

#include "ptx/module.h"

namespace gridlock::ptx {

// A module whose own text starts on line 2.
inline Text module_text(const std::string& text) {
  return std::make_shared<const std::string>(".version 8.8 .target sm_90a .address_size 64\n" + text);
}

template <class Error>
auto throws(const std::string& part_of_message) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(part_of_message));
}

}  // namespace gridlock::ptx
