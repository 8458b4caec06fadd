#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>

#include "timeline/page_data.h"

namespace gridlock::timeline {
namespace {

constexpr const char* kSkeleton =
#include "src/timeline/page/page.html.inc"
    ;
constexpr const char* kStyle =
#include "src/timeline/page/page.css.inc"
    ;
constexpr const char* kLibrary =
#include "d3/d3.js.inc"
    ;
constexpr const char* kLibraryLicence =
#include "d3/licence.inc"
    ;
// Each uses those before it.
// clang-format off
constexpr const char* kScripts =
#include "src/timeline/page/model.js.inc"
#include "src/timeline/page/wording.js.inc"
#include "src/timeline/page/painter.js.inc"
#include "src/timeline/page/chart.js.inc"
#include "src/timeline/page/sm.js.inc"
#include "src/timeline/page/findings.js.inc"
#include "src/timeline/page/kernels.js.inc"
#include "src/timeline/page/main.js.inc"
    ;
// clang-format on

}  // namespace

std::string to_page(std::vector<Chart> charts, const gpu::Gpu& gpu, const report::Report& report) {
  // The user's text is only in the data, where without a '<' it cannot end its element.
  const std::string data = boost::replace_all_copy(page_data(std::move(charts), gpu, report), "<", "\\u003c");
  return fmt::format(fmt::runtime(kSkeleton), fmt::arg("style", kStyle), fmt::arg("data", data),
                     fmt::arg("licence", kLibraryLicence), fmt::arg("library", kLibrary),
                     fmt::arg("scripts", kScripts));
}

}  // namespace gridlock::timeline
