#pragma once

#include <string_view>

namespace allot {

// The functions of the table `allot` that are written in Lua. docs/workloads/workload-kinds.md describes them for
// users.
inline constexpr std::string_view script_helpers = R"lua(
function allot.keys(map)
  local keys = {}
  for key in pairs(map) do keys[#keys + 1] = key end
  table.sort(keys)
  return keys
end

function allot.find(list, name)
  for place, item in ipairs(list) do
    if item.name == name then return item, place end
  end
end

local function is_map(value) return type(value) == "table" and value[1] == nil end

-- The lists of a pod that a strategic merge patch joins by name. It replaces the others that bear on a forecast.
local joined_by_name = {containers = true, initContainers = true, volumes = true, resourceClaims = true}

local function merge_by_name(base, patch)
  local merged, places = {}, {}
  for _, list in ipairs({base or {}, patch}) do
    for _, item in ipairs(list) do
      if item then
        local place = places[item.name] or #merged + 1
        merged[place] = allot.merge(merged[place], item)
        if item.name then places[item.name] = place end
      end
    end
  end
  return merged
end

function allot.merge(base, patch)
  if base and patch and next(patch) == nil and next(base) == nil then return patch end
  local merged = {}
  for key, value in pairs(base or nil) do merged[key] = value end
  for key, value in pairs(patch or nil) do
    if joined_by_name[key] and type(value) == "table" then
      merged[key] = merge_by_name(merged[key], value)
    elseif is_map(value) and is_map(merged[key]) then
      merged[key] = allot.merge(merged[key], value)
    else
      merged[key] = value
    end
  end
  return merged
end

function allot.resources(cpu, memory, cpu_limit, memory_limit)
  return {requests = {cpu = cpu, memory = memory}, limits = {cpu = cpu_limit, memory = memory_limit}}
end

function allot.claim(name, size, class)
  return {metadata = {name = name}, spec = {storageClassName = class, resources = {requests = {storage = size}}}}
end

function allot.scheduling(from)
  return {
    affinity = from.affinity, nodeSelector = from.nodeSelector, tolerations = from.tolerations,
    priorityClassName = from.priorityClassName, runtimeClassName = from.runtimeClassName,
  }
end
)lua";

}  // namespace allot
