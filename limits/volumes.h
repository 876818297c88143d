#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "admission/kinds/pods/pod.h"
#include "admission/state.h"

namespace allot {

// Volume handles by CSI driver.
using Volumes = std::map<std::string, std::set<std::string>, std::less<>>;

// By driver, how many of each node's slots to leave unused.
using HeldBackSlots = std::map<std::string, std::int64_t, std::less<>>;

// From the CSINode, else from the Node's allocatable, else none.
std::optional<std::int64_t> advertised_slots(const State& state, std::string_view node, std::string_view driver);
std::optional<std::int64_t> usable_slots(std::optional<std::int64_t> advertised, const HeldBackSlots& held_back,
                                         std::string_view driver);

// Whether the scheduler keeps pods with volumes of `driver` off `node`, since the driver is not installed there.
bool lacks_required_driver(const State& state, std::string_view node, std::string_view driver);

// Adds what `pod` would use on `node`.
void add_volumes(const State& state, const Pod& pod, std::string_view node, Volumes& volumes);

}  // namespace allot
