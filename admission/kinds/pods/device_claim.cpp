#include "admission/kinds/pods/device_claim.h"

#include <algorithm>
#include <map>

#include "admission/values/resources.h"

namespace allot {
namespace {

// What Kubernetes allocates to one claim at most, and so what "all" is charged.
constexpr std::int64_t most_devices = 32;
constexpr std::size_t max_device_classes = 256;  // 32 requests, with 8 alternatives each.

std::int64_t devices_wanted(const Field& request) {
  const std::string_view mode = request["allocationMode"].text();
  if (mode == "All") return most_devices;
  if (!mode.empty() && mode != "ExactCount") return 0;
  const std::int64_t count = request["count"].integer().value_or(0);
  if (count < 0) request["count"].fail("must be greater than zero");
  return std::max<std::int64_t>(count, 1);
}

}  // namespace

std::shared_ptr<Object> DeviceClaim::shed() const {
  std::vector<ResourceList::Entry> entries;
  entries.reserve(devices.size());
  for (const auto& [device_class, count] : devices) entries.push_back({hashed_name(device_class), count});
  auto kept = std::make_shared<DeviceClaim>(*this);
  kept->devices = ResourceList(std::move(entries));
  return kept;
}

void read_body(const Field& object, const ReadOptions& options, DeviceTemplate& claims) {
  DeviceClaim claim;
  read_body(object["spec"], options, claim);
  claims.devices = std::move(claim.devices);
}

void read_body(const Field& object, const ReadOptions& /*options*/, DeviceClaim& claim) {
  std::map<std::string_view, Quantity> sums;
  for (const Field request : object["spec"]["devices"]["requests"].items()) {
    // Any one of its alternatives may be granted, so each class is charged its largest.
    std::map<std::string_view, std::int64_t> largest;
    const auto consider = [&](const Field& wanted) {
      std::int64_t& count = largest[wanted["deviceClassName"].required_text()];
      count = std::max(count, devices_wanted(wanted));
    };
    for (const Field alternative : request["firstAvailable"].items()) consider(alternative);
    // Versions before v1beta2 have no `exactly` around these fields.
    if (largest.empty() && (request["exactly"] || request["deviceClassName"]))
      consider(request["exactly"] ? request["exactly"] : request);
    for (const auto& [name, count] : largest) sums[name] += Quantity(count);
  }

  std::vector<ResourceList::Entry> entries;
  for (auto& [name, sum] : sums) entries.push_back({std::string(name), std::move(sum)});
  if (entries.size() > max_device_classes) object["spec"]["devices"].fail("name too many device classes");
  claim.for_extended_resource =
      claim.owner &&
      object["metadata"]["annotations"]["resource.kubernetes.io/extended-resource-claim"].text() == "true";
  claim.devices = ResourceList(std::move(entries));
}

}  // namespace allot
