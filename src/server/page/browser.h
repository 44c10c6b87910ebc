#pragma once

#include <string>

namespace lochan::server {

// Has the desktop's browser open an address, if there is a desktop. Other users can read a command
// line, so the address goes by a private file, which lasts as long as this.
class BrowserLaunch {
 public:
  explicit BrowserLaunch(const std::string& url);
  BrowserLaunch(const BrowserLaunch&) = delete;
  BrowserLaunch& operator=(const BrowserLaunch&) = delete;
  ~BrowserLaunch();

 private:
  std::string path_;
};

}  // namespace lochan::server
