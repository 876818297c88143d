#include "server/webhook/replica/usage_writer.h"

#include <algorithm>

#include "admission/json/parser.h"
#include "quota/usage/record.h"
#include "server/kube/list.h"
#include "server/system/chore.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

// So records add at most three writes a second, however many quotas there are.
constexpr Duration routine_write_spacing = 400ms;
constexpr Duration record_timeout = 10s;
constexpr Duration patience_for_last_records = 3s;

ApiRequest record_request(std::string method, const std::string& name, std::string body = {}) {
  return {.method = std::move(method),
          .path = std::string(usage_records_path) + (name.empty() ? "" : "/" + url_escape(name)),
          .body = std::move(body),
          .accept = accept_metadata,
          .timeout = record_timeout};
}

ApiRequest whole_record_request(const std::string& name) {
  ApiRequest request = record_request("GET", name);
  request.accept = "application/json";
  return request;
}

std::uint64_t term_of(Replica& replica, Instant now) {
  return replica.role(now) == Role::leader ? replica.leadership().term_number() : 0;
}

// What pruning needs of one stored record.
struct ListedRecord {
  std::string name;
  std::optional<WallTime> month;
  std::string head;  // Of a part.
  WallTime created;
};

}  // namespace

UsageWriter::UsageWriter(Live& live, ApiServer& server) : live_(live), client_(server) {
  live_.with([this](Replica& replica, Instant) { schedule_.emplace(replica.judge().ledger.usage()); });
}

void UsageWriter::start(const Executor& executor) {
  start_chore(executor, {.purpose = "keep UsageRecords",
                         .step = [this] { return visit_next(); },
                         .backoff = Backoff(10ms, 350ms),
                         .wake = &wake_});
  start_chore(executor,
              {.purpose = "delete old UsageRecords", .step = [this] { return prune(); }, .backoff = Backoff(1min, 1h)});
}

Task<> UsageWriter::finish() {
  live_.with([this](Replica& replica, Instant now) {
    schedule_->begin_leaving();
    is_idle_ = term_of(replica, now) == 0 || replica.judge().ledger.usage().entries().empty();
  });
  const Instant deadline = boot_now() + patience_for_last_records;
  const auto is_idle = [this](Replica&, Instant) { return is_idle_; };
  while (!live_.with(is_idle) && boot_now() < deadline) {
    wake_.notify();
    co_await sleep_for(2ms);
  }
}

Task<std::optional<Duration>> UsageWriter::visit_next() {
  std::optional<Visit> visit = live_.with([this](Replica& replica, Instant now) {
    std::optional<Visit> next = schedule_->next(term_of(replica, now), now >= next_routine_write_);
    is_idle_ = !next;
    return next;
  });
  if (!visit) co_return 100ms;

  try {
    if (visit->task == Visit::Task::read) {
      std::vector<UsageMonth> stored = co_await read(*visit);
      live_.with([&](Replica&, Instant) { schedule_->on_read(*visit, std::move(stored)); });
    } else {
      next_routine_write_ = boot_now() + routine_write_spacing * std::ssize(visit->months);
      for (UsageMonth& month : visit->months) {
        const std::ptrdiff_t parts_replaced = std::ssize(month.parts);
        co_await write(month);
        next_routine_write_ += routine_write_spacing * (parts_replaced + std::ssize(month.parts));
      }
      live_.with([&](Replica&, Instant) { schedule_->on_written(*visit); });
    }
  } catch (const std::exception& error) {
    const auto* refusal = dynamic_cast<const ApiError*>(&error);
    const bool is_conflict = refusal != nullptr && refusal->status() == 409;
    live_.with([&](Replica&, Instant) { schedule_->on_failed(*visit, is_conflict); });
    if (!is_conflict) throw;
  }
  co_return visit->is_routine ? 5ms : 200us;
}

// A record that cannot be read fails the whole read, so nothing is written over it.
Task<std::vector<UsageMonth>> UsageWriter::read(const Visit& visit) {
  const WallTime now = wall_now();
  RecordReader reader;
  JsonParser parser = parser_for_stored();
  bool has_found_any = false;
  for (WallTime month = start_of_month(now);; month = add_months(month, -1)) {
    const std::string name = record_name(visit.quota, month);
    const ApiRequest request = whole_record_request(name);
    const ApiResponse head = co_await client_.call(request);
    // The answer for a missing record names it.
    if (head.status == 404 && head.body.find(name) == std::string::npos)
      throw ApiError(fmt::format("the cluster does not serve {}, so apply the chart's CRDs", usage_record_resource));
    if (head.status != 404) {
      head.require_ok("get UsageRecord " + name);
      has_found_any = true;
      const std::vector<std::string> parts = reader.add(parser.parse(head.body));
      for (const std::string& part_name : parts) {
        const ApiRequest part_request = whole_record_request(part_name);
        const ApiResponse part = co_await client_.call(part_request);
        part.require_ok("get UsageRecord " + part_name);
        reader.add(parser.parse(part.body));
      }
    }
    if (!needs_month_before(month, has_found_any, visit.quota_created, now)) break;
  }
  RecordReader::Result found = std::move(reader).finish();
  if (!found.faults.empty()) throw ApiError(found.faults.front() + ". allot leaves it as it is");
  co_return std::move(found.months);
}

// The head carries the resource version that was read, so it replaces only what this replica has seen.
Task<> UsageWriter::write(UsageMonth& month) {
  const std::string name = record_name(month.quota, month.start);
  RecordObjects objects = write_record(month, random_());
  for (std::string& part : objects.parts) {
    const ApiRequest request = record_request("POST", "", std::move(part));
    const ApiResponse response = co_await client_.call(request);
    response.require_ok("create a part of UsageRecord " + name);
  }
  const bool is_new = month.resource_version.empty();
  const ApiRequest request = record_request(is_new ? "POST" : "PUT", is_new ? "" : name, std::move(objects.head));
  const ApiResponse response = co_await client_.call(request);
  if (response.status >= 400 && response.status < 500) co_await remove(objects.part_names);
  response.require_ok("write UsageRecord " + name);
  month.resource_version = parser_for_stored().parse(response.body)["metadata"]["resourceVersion"].required_text();
  const std::vector<std::string> replaced = std::exchange(month.parts, objects.part_names);
  co_await remove(replaced);
}

Task<> UsageWriter::remove(const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const ApiRequest request = record_request("DELETE", name);
    const ApiResponse response = co_await client_.call(request);
    if (response.status != 404) response.require_ok("delete UsageRecord " + name);
  }
}

// Deletes the months that are too old, and the parts that a failed write has left behind.
Task<std::optional<Duration>> UsageWriter::prune() {
  const bool has_work = live_.with([](Replica& replica, Instant now) {
    return term_of(replica, now) != 0 && !replica.judge().ledger.usage().entries().empty();
  });
  if (!has_work) co_return 1min;

  std::vector<ListedRecord> records;
  WallTime newest;
  const std::function<void(const Field&)> on_item = [&](const Field& item) {
    const Field metadata = item["metadata"];
    records.push_back({metadata["name"].string(), parse_month(metadata["labels"][month_label].text()),
                       metadata["annotations"][part_of_annotation].string(),
                       read_timestamp(metadata["creationTimestamp"]).value_or(WallTime())});
    newest = std::max(newest, records.back().created);
  };
  const std::function<void()> on_page;
  const std::string path(usage_records_path);
  co_await list_all(client_, path, true, on_item, on_page);

  // The API server's clock must agree, so that a wrong clock here deletes nothing.
  const WallTime now = std::min(wall_now(), newest);
  for (const ListedRecord& record : records) {
    bool is_wanted = !record.month || !is_expired(*record.month, now);
    if (is_wanted && !record.head.empty() && record.created < wall_now() - 1h) {
      const ApiRequest request = whole_record_request(record.head);
      const ApiResponse head = co_await client_.call(request);
      is_wanted = !head.ok() || head.body.find(record.name) != std::string::npos;
    }
    if (is_wanted) continue;
    const std::vector<std::string> names{record.name};
    co_await remove(names);
    co_await sleep_for(1s);
  }
  co_return 6h;
}

}  // namespace allot
