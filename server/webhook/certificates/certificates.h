#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/system/task.h"
#include "server/tls/identity.h"

namespace allot {

class ApiServer;

struct TlsOptions {
  std::string cert_file, key_file, client_ca_file;
  std::string ca_file;  // Of `cert_file`. If empty, ca.crt beside it.

  // Then each replica keeps its CAs in the bundle, whatever their source. `called_as` is the name of the Service.
  bool is_registered_by_allot = false;
  std::string called_as;

  // For the self-managed CA.
  std::string secret = "allot-tls";
  std::string webhook_configuration = "allot";
  std::vector<std::string> names;  // Served as well as allot.NAMESPACE.svc, localhost and the loopback addresses.
  std::chrono::seconds certificate_lifetime = std::chrono::hours(720);
  std::chrono::seconds ca_lifetime = std::chrono::hours(8760);
  std::string namespace_name = "default";
};

// Keeps a TlsIdentity current: from files if they are given, else from a CA that the replicas share in a Secret, else
// (with no cluster) self-signed. Shut the executor's loop down before destroying this.
class Certificates {
 public:
  // `cluster` may be null, and otherwise must outlive this. Throws BadInput for bad options or files. With the shared
  // CA the identity is ready only once the Secret has been read.
  Certificates(const TlsOptions& options, ApiServer* cluster, const Executor& executor);
  ~Certificates();

  TlsIdentity& identity() { return identity_; }

  // Why the API server would not trust this replica. Once it has, nothing for good. Thread-safe.
  std::optional<std::string> distrust() const;

  // The CAs by which the API server can trust this replica, in PEM. Thread-safe.
  std::string authorities() const;

  // A file for `curl --cacert`, which lasts as long as this object. Empty unless the certificate is self-signed.
  std::string curl_ca_file() const;

 private:
  class Keeper;
  TlsIdentity identity_;
  std::unique_ptr<Keeper> keeper_;
};

}  // namespace allot
