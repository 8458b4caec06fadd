#include "management/cards.h"

#include "gpu/attributes.h"
#include "gpu/catalogue.h"
#include "session/settings.h"

namespace gridlock::management {

std::vector<Card> cards_of_run() {
  const session::Settings settings = session::Settings::from_environment();
  const gpu::Gpu gpu = settings.gpu.empty() ? gpu::find_gpu(gpu::kDefaultGpu) : gpu::from_toml(settings.gpu);
  std::vector<Card> cards;
  cards.reserve(settings.devices);
  for (unsigned index = 0; index < settings.devices; ++index)
    cards.push_back({index, gpu, gpu::device_name(gpu), gpu::uuid_text(index), gpu::pci_address(gpu, index)});
  return cards;
}

}  // namespace gridlock::management
