#include "server/manifests/objects.h"

#include <fmt/core.h>

#include <atomic>

#include "admission/base/text.h"
#include "admission/known_kinds.h"
#include "server/manifests/kind_names.h"

namespace allot {

std::shared_ptr<Object> read_manifest_object(const Manifest& manifest, std::string_view ns, WallTime now,
                                             const WorkloadKind* described_by) {
  const Field metadata = manifest.object["metadata"];
  static std::atomic<std::size_t> generated_names;
  std::string generated;
  if (metadata["name"].text().empty()) {
    const std::string_view prefix = metadata["generateName"].text();
    if (prefix.empty()) metadata["name"].fail("is required");
    // Each such manifest makes an object of its own, under a name that no stored object can have.
    generated = fmt::format("{}<{}>", prefix, ++generated_names);
  }
  const KindName kind = built_in_kind(manifest.group(), manifest.kind).value_or(KindName{});
  auto object = read_object(kind.resource, manifest.object,
                            {.now = now, .ns = ns, .name = generated, .described_by = described_by});
  if (!kind.namespaced) object->ns.clear();
  return object;
}

std::string describe(const RepeatedKey& repeated) {
  return fmt::format("{} is set again further down, so this one is ignored{}", in_quotes(repeated.key),
                     repeated.key == "kind" ? ". Is a --- missing between two objects?" : "");
}

}  // namespace allot
