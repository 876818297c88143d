#pragma once

#include <set>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "server/kube/client.h"
#include "server/replica/live.h"
#include "server/replica/watch_event.h"
#include "server/system/backoff.h"
#include "server/system/trouble_log.h"

namespace allot {

// Keeps one resource of the state in step with the cluster, on a thread of its own, through any failure. Parsing
// happens outside the lock, which is taken for one object at a time. Create and destroy it without the lock.
class Informer {
 public:
  Informer(Live& live, ApiServer& server, std::string resource);
  Informer(const Informer&) = delete;
  Informer& operator=(const Informer&) = delete;
  ~Informer();

  void request_stop() { thread_.request_stop(); }

  // Stops, and takes the resource's objects out of the state.
  void retire();

 private:
  void run(const std::stop_token& stop);
  void follow(Client& client);
  bool discover(Client& client);
  void list(Client& client);
  void watch(Client& client);
  void store(const StoredObject& stored);
  void erase_all_but(std::vector<Uid> listed);
  Duration recover_from(const ApiError& error);
  void report(Watch::Trouble trouble, const std::string& message, const std::string& cause = "");
  void report_absent();

  Live& live_;
  ApiServer& server_;
  const std::string resource_;
  const bool metadata_only_;
  Watch* watch_ = nullptr;  // In `live_`, under its lock.
  std::stop_source round_;  // Under the lock too.

  std::string path_;
  bool must_list_ = true;
  Backoff backoff_;
  TroubleLog trouble_log_{log::Level::warn};
  JsonParser parser_ = parser_for_stored();
  std::set<std::pair<Uid, std::size_t>> reported_faults_;
  std::jthread thread_;
};

}  // namespace allot
