#pragma once

#include <algorithm>
#include <vector>

namespace gridlock::explore {

// Delta debugging: drops ever smaller stretches of `items`, for as long as `suffices` holds of what is left.
template <class Item>
std::vector<Item> reduce(std::vector<Item> items, const auto& suffices) {
  for (size_t stretch = items.size(); stretch > 0; stretch = stretch == 1 ? 0 : (stretch + 1) / 2) {
    for (size_t first = 0; first < items.size();) {
      std::vector<Item> rest = items;
      rest.erase(rest.begin() + first, rest.begin() + std::min(first + stretch, rest.size()));
      // Nothing at all has been tried first.
      const bool is_new = !rest.empty() || stretch == items.size();
      if (is_new && suffices(rest)) {
        items = std::move(rest);
      } else {
        first += stretch;
      }
    }
  }
  return items;
}

}  // namespace gridlock::explore
