#pragma once

#include <cstddef>

namespace allot {

// What the reader of manifests refuses. The API server takes no object over 3 MiB.
inline constexpr std::size_t max_file_bytes = std::size_t{4} << 30;
inline constexpr std::size_t max_manifest_depth = 200;
// Of one object, with its aliases expanded. A List may hold any number of objects.
inline constexpr std::size_t max_manifest_values = 1'000'000;
inline constexpr std::size_t max_manifest_bytes = std::size_t{32} << 20;
// What a parser may take in before it yields a value.
inline constexpr std::size_t max_value_bytes = std::size_t{16} << 20;
// libyaml compares each %TAG with all before it.
inline constexpr std::size_t max_yaml_directives = 100;
// Aliases may expand to the allowance, plus this many times what the file spells out.
inline constexpr std::size_t alias_allowance_bytes = std::size_t{16} << 20;
inline constexpr std::size_t max_alias_ratio = 100;

}  // namespace allot
