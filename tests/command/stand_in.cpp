// Talks to the supervisor as a CUDA process would, with no engine. Each argument is one step.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <span>
#include <string>

#include "session/journal.h"

int main(int argc, char** argv) {
  using namespace gridlock;
  session::Journal& journal = session::Journal::instance();
  report::LaunchCounter& launches = journal.launch_counter({.kernel = "k()"});
  const std::map<std::string, std::function<void()>> steps = {
      {"launch", [&] { ++launches; }},
      {"listen", [&] { journal.answer_with([] { return report::Finding{.message = "3 warps wait"}; }); }},
      {"print", [] { std::puts("buffered"); }},
      {"ready", [] { dprintf(STDOUT_FILENO, "%d\n", getpid()); }},
      {"close", [] { close_range(0, ~0U, 0); }},
      {"fork", [] { fork(); }},
      {"sleep", [] { sleep(60); }},
      {"crash", [] { raise(SIGKILL); }},
      {"end", [&] { journal.end_process(); }},
  };
  for (const char* word : std::span(argv + 1, argc - 1)) {
    if (const auto cause = report::cause_named(word)) {
      journal.finding({.cause = *cause, .message = "planted"});
    } else {
      steps.at(word)();
    }
  }
  _exit(EXIT_SUCCESS);
}
