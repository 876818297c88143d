// The input is a file of manifests.

#include "server/manifests/manifests.h"

#include "quota/forecast/forecaster.h"
#include "require.h"
#include "server/judge/judge.h"
#include "server/manifests/objects.h"

namespace allot {

void fuzz(std::string_view input) {
  Judge judge;
  std::vector<std::shared_ptr<const Workload>> workloads;
  try {
    read_manifests(bytes_of(input), "file", [&](const Manifest& manifest) {
      require(manifest.line >= 1 && manifest.line <= input.size() + 1, "an object is on a line of its file");
      const ObjectPtr object = read_manifest_object(manifest, "default", fuzz_time);
      if (as<Workload>(object) != nullptr) {
        workloads.push_back(std::static_pointer_cast<const Workload>(object));
      } else if (!object->resource.empty()) {
        judge.state.put(object);
      }
    });
  } catch (const BadInput& refusal) {
    require(std::string_view(refusal.what()).starts_with("file:"), "a refusal names the file");
  }
  Forecaster forecaster(judge.facts);
  for (const auto& workload : workloads) {
    Forecast forecast = forecaster.forecast(*workload);
    require(forecast.fit >= 0 && forecast.fit <= forecast.replicas, "no more replicas fit than are wanted");
    forecaster.assume(judge.state, *workload, forecast);
  }
}

}  // namespace allot
