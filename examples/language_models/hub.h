// Finds a model's files in a folder, or downloads them from the Hugging Face Hub with libcurl.
#pragma once

#include <curl/curl.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <nlohmann/json.hpp>
#include <random>
#include <regex>
#include <stdexcept>
#include <string>

inline std::string setting(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

inline int show_progress(void* shown, curl_off_t total, curl_off_t done, curl_off_t /*to_send*/,
                         curl_off_t /*sent*/) {
  const auto megabytes = static_cast<long>(done / 1'000'000);
  if (megabytes > *static_cast<long*>(shown)) {
    std::fprintf(stderr, "\r  %ld of %ld MB", megabytes, static_cast<long>(total / 1'000'000));
    *static_cast<long*>(shown) = megabytes;
  }
  return 0;
}

// The file gets its name only once it is whole.
inline void download(const std::string& url, const std::filesystem::path& path) {
  std::fprintf(stderr, "Downloading %s\n", url.c_str());
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  if (!curl) throw std::runtime_error("libcurl did not start");
  std::filesystem::create_directories(path.parent_path());
  const std::string draft = path.string() + "." + std::to_string(std::random_device()()) + ".part";
  std::FILE* file = std::fopen(draft.c_str(), "wb");
  if (file == nullptr) throw std::runtime_error("cannot write " + draft);
  char fault[CURL_ERROR_SIZE] = "";
  long shown = 0;
  curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_LOW_SPEED_TIME, 300L);
  curl_easy_setopt(curl.get(), CURLOPT_ERRORBUFFER, fault);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, file);
  curl_easy_setopt(curl.get(), CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl.get(), CURLOPT_XFERINFOFUNCTION, show_progress);
  curl_easy_setopt(curl.get(), CURLOPT_XFERINFODATA, &shown);
  const CURLcode code = curl_easy_perform(curl.get());
  if (shown > 0) std::fputc('\n', stderr);
  if (std::fclose(file) != 0 || code != CURLE_OK) {
    std::filesystem::remove(draft);
    const std::string reason = code != CURLE_OK ? fault : "cannot write " + draft;
    throw std::runtime_error("cannot download " + url + ": " + reason);
  }
  std::filesystem::rename(draft, path);
}

// `model` is a folder, or a name such as openai-community/gpt2.
inline std::string model_file(const std::string& model, const std::string& file) {
  if (std::filesystem::is_directory(model)) return model + "/" + file;
  if (model.size() > 200 || !std::regex_match(model, std::regex(R"(\w[-.\w]*(/\w[-.\w]*)?)")))
    throw std::runtime_error(model + " is neither a folder nor the name of a model");
  const std::string cache = setting("XDG_CACHE_HOME", setting("HOME", ".") + "/.cache");
  std::string path = cache + "/kiln-examples/" + model + "/" + file;
  if (!std::filesystem::exists(path)) {
    const std::string hub = setting("HF_ENDPOINT", "https://huggingface.co");
    download(hub + "/" + model + "/resolve/main/" + file, path);
  }
  return path;
}

inline nlohmann::json read_json(const std::string& path) {
  nlohmann::json content = nlohmann::json::parse(std::ifstream(path), nullptr, false);
  if (!content.is_object()) throw std::runtime_error(path + " is missing, or is not JSON");
  return content;
}
