// Compiles one kernel. It is a process of its own so that LLVM is never loaded into the user's program.
#include <fmt/core.h>
#include <unistd.h>

#include "abi/compiler_protocol.h"
#include "bytecode/translate.h"
#include "codegen/codegen.h"
#include "lower/lower.h"
#include "passes/passes.h"
#include "support/files.h"
#include "support/text.h"

namespace gridlock {
namespace {

void compile(std::vector<std::string> arguments) {
  std::string wanted;
  if (!arguments.empty() && arguments[0].starts_with("--")) {
    wanted = arguments[0];
    arguments.erase(arguments.begin());
  }
  const abi::Variant variant = abi::from_arguments(arguments);
  const std::string input = Descriptor(dup(STDIN_FILENO)).read_all().value();
  std::vector<std::shared_ptr<const std::string>> modules;
  for (const std::string_view module : pieces_of(input, '\0')) modules.push_back(std::make_shared<std::string>(module));

  ir::Kernel kernel =
      lower::lower_kernel(modules, variant.kernel, variant.block_size, {variant.counted, variant.stack_limit});
  passes::prepare(kernel);
  passes::verify(kernel);
  if (wanted.empty() || wanted == "--debug") return codegen::compile(kernel, variant, !wanted.empty());
  if (wanted == "--bytecode") {
    const analysis::Plan plan(kernel, variant.analysed, variant.preemptible);
    return fmt::print("{}", serialise(bytecode::translate(plan, variant)));
  }
  fmt::print("{}", wanted == "--ir" ? to_text(kernel) : codegen::llvm_text(kernel, variant));
}

int fail(const std::exception& error, int status) {
  std::fputs(error.what(), stderr);
  return status;
}

}  // namespace
}  // namespace gridlock

int main(int argc, char** argv) {
  try {
    gridlock::compile({argv + 1, argv + argc});
    return EXIT_SUCCESS;
  } catch (const gridlock::Unsupported& error) {
    return gridlock::fail(error, gridlock::abi::kCompilerUnsupported);
  } catch (const gridlock::InputError& error) {
    return gridlock::fail(error, gridlock::abi::kCompilerBadInput);
  } catch (const std::exception& error) {
    return gridlock::fail(error, EXIT_FAILURE);
  }
}
