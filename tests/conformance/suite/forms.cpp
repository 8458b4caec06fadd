#include "conformance/suite/forms.h"

#include <map>
#include <set>

#include "support/files.h"
#include "support/split.h"

namespace gridlock::conformance {
namespace {

using Sets = std::map<char, std::string>;

struct Alternatives {
  std::vector<std::string> choices{""};
  size_t end = 0;
};

// Splits at the outermost bars, from `begin` to the end of the text or the parenthesis that closes it.
Alternatives alternatives(const std::string& text, size_t begin) {
  Alternatives found{.end = begin};
  for (int depth = 0; found.end < text.size(); ++found.end) {
    const char letter = text[found.end];
    depth += (letter == '(') - (letter == ')');
    if (depth < 0) break;
    if (letter == '|' && depth == 0) {
      found.choices.emplace_back();
    } else {
      found.choices.back() += letter;
    }
  }
  return found;
}

std::string replace_all(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

// A set that is a whole alternative, as in `A = $B|x` or `($B)`, gives its members and binds nothing.
std::vector<std::string> members(const std::vector<std::string>& choices, const Sets& sets) {
  std::vector<std::string> all;
  for (const std::string& choice : choices) {
    const bool is_set = choice.size() == 2 && choice[0] == '$';
    const auto more = is_set ? members(alternatives(sets.at(choice[1]), 0).choices, sets) : std::vector{choice};
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

void expand(const std::string& line, const Sets& sets, std::vector<std::string>& forms) {
  if (const size_t open = line.find('('); open != std::string::npos) {
    const auto [choices, close] = alternatives(line, open + 1);
    for (const std::string& choice : members(choices, sets)) {
      expand(line.substr(0, open) + choice + line.substr(close + 1), sets, forms);
    }
  } else if (const size_t dollar = line.find('$'); dollar != std::string::npos) {
    const std::string name = line.substr(dollar, 2);
    for (const std::string& choice : members({name}, sets)) expand(replace_all(line, name, choice), sets, forms);
  } else {
    forms.push_back(line);
  }
}

std::vector<std::string> kinds(const std::vector<Hole>& holes, std::string_view roles) {
  std::vector<std::string> found;
  for (const Hole& hole : holes) {
    if (roles.find(hole.role) != std::string_view::npos) found.push_back(hole.kind);
  }
  return found;
}

}  // namespace

std::vector<std::string> expand_forms(const std::string& text) {
  std::vector<std::string> forms;
  Sets sets;
  for (const std::string_view line : split(text, "\n")) {
    if (line.find(" = ") == 1) {
      sets[line[0]] = line.substr(4);
    } else if (!line.starts_with('#')) {
      expand(std::string(line), sets, forms);
    }
  }
  return forms;
}

std::vector<std::string> read_forms(const std::filesystem::path& folder) {
  std::vector<std::string> forms =
      expand_forms(read_file(folder / "scalar.forms") + read_file(folder / "matrix.forms"));
  std::set<std::string> seen;
  std::erase_if(forms, [&](const std::string& form) { return !seen.insert(form).second; });
  return forms;
}

std::vector<std::string> ParsedForm::inputs() const { return kinds(holes, "<="); }
std::vector<std::string> ParsedForm::results() const { return kinds(holes, ">="); }

std::string ParsedForm::tile() const {
  const auto found = kinds(holes, "@");
  return found.empty() ? "" : found[0];
}

ParsedForm parse_form(const std::string& form) {
  ParsedForm parsed;
  size_t done = 0;
  for (size_t at; (at = form.find_first_of("<>=@", done)) != std::string::npos;) {
    parsed.text.push_back(form.substr(done, at - done));
    done = std::min(form.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_", at + 1), form.size());
    const Hole hole{form[at], form.substr(at + 1, done - at - 1)};
    size_t count = 1;
    if (form[done] == '*') {
      size_t digits = 0;
      count = std::stoul(form.substr(done + 1), &digits);
      done += 1 + digits;
    }
    parsed.holes.insert(parsed.holes.end(), count, hole);
    parsed.text.insert(parsed.text.end(), count - 1, ", ");
  }
  parsed.text.push_back(form.substr(done));
  return parsed;
}

std::vector<std::string> opcodes(const std::string& form) {
  std::vector<std::string> found;
  for (const std::string_view statement : split(form, ";")) found.emplace_back(split(statement, " ")[0]);
  return found;
}

}  // namespace gridlock::conformance
