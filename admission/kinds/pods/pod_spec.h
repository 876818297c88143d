#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "admission/kinds/pods/placement.h"
#include "admission/kinds/storage/claim.h"
#include "admission/kinds/storage/disk.h"
#include "admission/values/resource_list.h"
#include "admission/values/resources.h"

namespace allot {

struct Container {
  std::string name;
  Resources resources;
  bool sidecar = false;  // An init container that keeps running.

  bool operator==(const Container&) const = default;
};

// A volume that may take a slot on a node: a claim, a generic ephemeral volume or an in-tree disk.
struct PodVolume {
  std::string name;  // The claim's, or for an ephemeral volume the volume's own.
  std::shared_ptr<const Claim> claim_template;
  std::shared_ptr<const Disk> disk;

  std::string claim_name(const std::string& pod) const { return claim_template ? pod + "-" + name : name; }
};

std::size_t weight_of(const PodVolume& volume);
std::size_t weight_of(const std::vector<Container>& containers);

// A ResourceClaim that is made from a ResourceClaimTemplate, for a pod or for its PodGroup.
struct TemplatedClaim {
  std::string name;
  std::string template_name;

  bool operator==(const TemplatedClaim&) const = default;
};

std::vector<TemplatedClaim> read_templated_claims(const Field& resource_claims);
std::size_t weight_of(const std::vector<TemplatedClaim>& claims);

// What a pod asks for, container by container. Reviews and templates have one; a cached pod keeps only the sums.
struct PodSpec {
  std::vector<Container> containers;
  std::vector<Container> init_containers;
  Resources pod_level;
  ResourceList overhead;
  std::vector<PodVolume> volumes;
  Shared<Placement> placement;
  std::string node_name;
  std::string priority_class;
  std::string runtime_class;
  std::vector<TemplatedClaim> device_templates;
  std::string scheduling_group;  // The name of its PodGroup, if it has `device_templates`.
  bool ends = false;             // Its restartPolicy lets it finish.
  bool host_network = false;
  bool cross_namespace_affinity = false;
  std::optional<std::int64_t> deadline_seconds;
  std::int64_t grace_seconds = 0;

  // A container or an init container. Null if there is none.
  const Container* find(std::string_view name) const;
};

// Each new name is sorted into the sum so far, so without a limit the cost would grow with the square.
inline constexpr std::size_t max_resource_names = 256;

std::size_t weight_of(const PodSpec& spec);

// As written, like a template: see apply_api_defaults.
PodSpec read_pod_spec(const Field& spec);

// What the API server adds to a pod but not to a template, before admission: requests from limits, for containers
// and, up to Kubernetes 1.36, for the pod itself.
void apply_api_defaults(PodSpec& spec);
void apply_container_defaults(PodSpec& spec);
// What Kubernetes 1.37 and later add after admission instead: the pod's own requests and limits.
void apply_late_pod_level_defaults(PodSpec& spec);

// The most that the containers need at once: all that run together, or an init container and the sidecars before it.
Resources sum_containers(const PodSpec& spec);
// What the whole pod takes if its containers take `containers`: its own resources replace those, and overhead is added.
Resources pod_sums(const PodSpec& spec, Resources containers);

bool is_pod_level_resource(std::string_view name);
bool has_pod_level_resources(const PodSpec& spec);

}  // namespace allot
