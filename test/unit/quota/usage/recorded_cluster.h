#pragma once

#include <catch2/catch.hpp>
#include <list>

#include "quota/ledger/hours.h"
#include "quota/ledger/record_schedule.h"
#include "quota/usage/record.h"
#include "reviews.h"

// A cluster with a clock that the test sets, replicas that count in it, and a store of UsageRecords.
namespace allot::sample {

inline WallTime at_time(std::string_view text) { return parse_timestamp(text).value(); }

struct TimedPod {
  std::string name;
  std::string ns = "a";
  int millicores = 1000;
  std::optional<std::int64_t> deadline;
  int grace = 0;
  std::optional<WallTime> started;
  std::optional<WallTime> ended;
  int version = 1;

  std::string text() const {
    std::string status = started ? fmt::format("'startTime':'{}'", format_timestamp(*started)) : "'phase':'Pending'";
    if (ended)
      status +=
          fmt::format(",'phase':'Succeeded','containerStatuses':[{{'state':{{'terminated':{{'finishedAt':'{}'}}}}}}]",
                      format_timestamp(*ended));
    return fmt::format(
        "{{'metadata':{{'name':'{0}','namespace':'{1}','uid':'{0}','resourceVersion':'{2}'}},'spec':{{{3}"
        "'terminationGracePeriodSeconds':{4},'containers':[{{'name':'c','resources':{{'requests':{{'cpu':'{5}m'}}}}}}]}"
        "},"
        "'status':{{{6}}}}}",
        name, ns, version, deadline ? fmt::format("'activeDeadlineSeconds':{},", *deadline) : "", grace, millicores,
        status);
  }
};

class RecordedCluster {
 public:
  struct Process {
    Judge judge;
    RecordSchedule schedule{judge.ledger.usage()};
    std::uint64_t term = 0;
    WallTime started;
  };

  WallTime now = at_time("2026-11-27T12:00:00Z");
  std::list<Process> replicas;  // The first one leads.
  std::map<std::string, std::string> records;
  bool store_is_down = false;
  int writes = 0;

  void put(const ObjectPtr& stored) {
    objects_[{stored->resource, stored->ns, stored->name}] = stored;
    for (Process& replica : replicas) replica.judge.state.put(stored);
  }
  void put(const TimedPod& pod) { put(object("pods", pod.text(), true)); }
  void erase(const std::string& resource, const std::string& ns, const std::string& name) {
    objects_.erase({resource, ns, name});
    for (Process& replica : replicas) replica.judge.state.erase(resource, ns, name);
  }
  void put_quota(const std::string& more_spec = "", const std::string& hard = "'cpu':'1000','pods':'1000'") {
    put(object("clusterquotas.allot.dev",
               "{'metadata':{'name':'team','creationTimestamp':'2026-01-01T00:00:00Z'},'spec':{" + more_spec +
                   "'namespaceSelector':{'matchLabels':{'team':'x'}},'sharesFrom':'leads','hard':{" + hard + "}}}"));
  }
  void put_share(const std::string& name, const std::string& group, const std::string& more_spec = "") {
    put(object(
        "quotashares.allot.dev",
        fmt::format("{{'metadata':{{'name':'{}','namespace':'leads'}},'spec':{{{}'parent':{{'kind':'ClusterQuota',"
                    "'name':'team'}},'namespaceSelector':{{'matchLabels':{{'group':'{}'}}}}}}}}",
                    name, more_spec, group)));
  }

  void start_replica() {
    Process& replica = replicas.emplace_back();
    replica.started = now;
    replica.judge.load(now, [&] {
      for (const auto& [name, stored] : objects_) replica.judge.state.put(stored);
    });
    keep_records();
  }
  void kill_leader() {
    replicas.pop_front();
    keep_records();
  }
  void stop_leader() {
    replicas.front().schedule.begin_leaving();
    keep_records();
    kill_leader();
  }
  void pass(std::chrono::seconds time) {
    now += time;
    for (Process& replica : replicas) replica.judge.advance_to(now);
    keep_records();
  }

  Verdict ask(const Review& review) { return replicas.front().judge.judge(review, {.role = Role::leader}); }
  // Stores the pod if it is admitted. Like a client, it tries again after a record has been written.
  Verdict create(TimedPod pod) {
    TimedPod unstored = pod;
    unstored.started.reset();
    unstored.version = 0;
    Verdict verdict = ask(write("pods", unstored.text()));
    if (verdict.code == 429) {
      keep_records();
      verdict = ask(write("pods", unstored.text()));
    }
    if (verdict.allowed()) put(pod);
    return verdict;
  }
  HoursView budget() const {
    const Account& account = *replicas.front().judge.ledger.totals().find({"", "team"});
    return hours_of(account, account.root()).at(0);
  }

  std::vector<UsageMonth> months() const {
    RecordReader reader;
    JsonParser parser;
    for (const auto& [name, text] : records) reader.add(parser.parse(text));
    RecordReader::Result read = std::move(reader).finish();
    if (!read.faults.empty()) throw BadInput(read.faults.front());
    return std::move(read.months);
  }
  // Of all stored months.
  double stored_hours(const RowKey::View& key) const {
    Milli seconds = 0;
    for (const UsageMonth& month : months())
      if (const UsageRow* row = find_in(month.rows, key)) seconds += row->total().seconds;
    return seconds / milli_seconds_per_hour;
  }

  void keep_records() {
    if (!replicas.empty() && replicas.front().term == 0) replicas.front().term = ++last_term_;
    for (Process& replica : replicas)
      for (int count = 0; auto visit = replica.schedule.next(replica.term, true); ++count) {
        if (count == 20) FAIL("the schedule does not come to rest");
        carry_out(replica.schedule, *visit);
      }
  }

 private:
  void carry_out(RecordSchedule& schedule, RecordSchedule::Visit& visit) {
    if (store_is_down) return schedule.on_failed(visit, false);
    if (visit.task == RecordSchedule::Visit::Task::read) return read_newest(schedule, visit);
    for (UsageMonth& month : visit.months) {
      const std::string name = record_name(month.quota, month.start);
      if (month.resource_version != (records.contains(name) ? versions_[name] : ""))
        return schedule.on_failed(visit, true);
      month.resource_version = versions_[name] = std::to_string(++writes);
      records[name] = write_record(month, 0).head;
    }
    schedule.on_written(visit);
  }

  void read_newest(RecordSchedule& schedule, const RecordSchedule::Visit& visit) const {
    RecordReader reader;
    JsonParser parser;
    bool has_found_any = false;
    for (WallTime month = start_of_month(now);; month = add_months(month, -1)) {
      if (const std::string* text = find_in(records, record_name(visit.quota, month))) {
        reader.add(parser.parse(*text));
        has_found_any = true;
      }
      if (!needs_month_before(month, has_found_any, visit.quota_created, now)) break;
    }
    RecordReader::Result read = std::move(reader).finish();
    if (!read.faults.empty()) return schedule.on_failed(visit, false);
    schedule.on_read(visit, std::move(read.months));
  }

  std::map<std::tuple<std::string, std::string, std::string>, ObjectPtr> objects_;
  std::map<std::string, std::string> versions_;
  std::uint64_t last_term_ = 0;
};

}  // namespace allot::sample
