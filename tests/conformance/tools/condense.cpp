// Prints the compact form of a full recording.
#include <iostream>

#include "conformance/suite/judge.h"

int main(int count, char** arguments) try {
  using namespace gridlock::conformance;
  if (count != 2) throw std::runtime_error("usage: conformance_condense FULL_RECORDING > h100.recording");
  for (Recorded& recorded : read_recording(arguments[1])) std::cout << condense(std::move(recorded));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
