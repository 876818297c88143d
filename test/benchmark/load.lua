-- For wrk. Arguments: a file with the whole HTTP request, in which each mark gives way to a counter of the same width;
-- text that every answer must contain; the number of answers after which to print "warm".
local mark, parts, sent, threads = "@@@@@@@@@@@@", {}, 0, {}
local expected, until_warm, has_turns, has_user
wrong, example = 0, ""

-- wrk slows down once this function exists, whatever it returns.
local waiting, head_start = tonumber(os.getenv("CONNECTIONS")), tonumber(os.getenv("HEAD_START_MS"))
if head_start > 0 then
  function delay()
    waiting = waiting - 1
    return waiting >= 0 and head_start or 0
  end
end

function setup(thread) table.insert(threads, thread) end

function init(args)
  for part in (io.open(args[1], "rb"):read("*a") .. mark):gmatch("(.-)" .. mark) do table.insert(parts, part) end
  expected, until_warm = args[2], tonumber(args[3])
  has_turns = table.concat(parts):find("%^%u")
  has_user = table.concat(parts):find("~~~~", 1, true)
end

function request()
  sent = sent + 1
  local text = table.concat(parts, string.format("%012x", sent))
  if has_user then text = text:gsub("~~~~", string.format("%04d", sent % 10000), 1) end
  if not has_turns then return text end
  return (text:gsub("%^(%u)", function(count) return string.format("%02d", sent % (count:byte() - 65)) end))
end

function response(status, headers, body)
  if status > 299 or not body:find(expected, 1, true) then wrong, example = wrong + 1, status .. " " .. body end
  until_warm = until_warm - 1
  if until_warm == 0 then
    print("warm")
    io.stdout:flush()
  end
end

function done(summary, latency)
  local errors = summary.errors
  local failed = threads[1]:get("wrong") + errors.connect + errors.read + errors.write + errors.timeout
  print(string.format("result %d %d %d %d %d %d %s", summary.requests, summary.duration, latency:percentile(50),
    latency:percentile(99), latency.max, failed, threads[1]:get("example")))
end
