/* The load for the TCP benchmarks, on loopback. Prints the server's CPU time in ns for each unit,
 * or the wall clock's if PID is "wall".
 *
 *   tcp_client PID PORT echo CONNECTIONS BYTES REQUESTS   each sends, and waits for the reply
 *   tcp_client PID PORT churn CONNECTIONS                 each has one byte echoed, and closes
 *   tcp_client PID PORT drain PAUSE_US                    reads one connection to its end */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

enum { MAX_FD = 16384, BATCH = 256, CHURN_BATCH = 32, STALL_MS = 30000 };

static char bytes[1 << 18];
static long missing[MAX_FD];
static clockid_t timed_clock = CLOCK_MONOTONIC;

static long must(long result, const char *what) {
  if (result >= 0) return result;
  perror(what);
  exit(1);
}

static long number(const char *text) { return strtol(text, NULL, 10); }

static double now_ns(void) {
  struct timespec time;
  must(clock_gettime(timed_clock, &time), "clock");
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static int dial(long port) {
  struct sockaddr_in address = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}, {0}};
  int fd = (int)must(socket(AF_INET, SOCK_STREAM, 0), "socket");
  must(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)), "option");
  must(connect(fd, (struct sockaddr *)&address, sizeof address), "connect");
  return (int)must(fd < MAX_FD ? fd : -1, "too many connections");
}

static void ask(int fd, long size) { missing[fd] = must(send(fd, bytes, (size_t)size, 0), "send"); }

static void exchange(int epoll, const int *fds, long connections, long size, long requests) {
  for (long i = 0; i < connections; i++) ask(fds[i], size);
  for (long asked = connections, answered = 0; answered < requests;) {
    struct epoll_event events[BATCH];
    long ready = must(epoll_wait(epoll, events, BATCH, STALL_MS) - 1, "no reply") + 1;
    for (long i = 0; i < ready; i++) {
      int fd = events[i].data.fd;
      missing[fd] -= must(recv(fd, bytes, sizeof bytes, 0) - 1, "closed") + 1;
      if (missing[fd]) continue;
      answered++;
      if (asked++ < requests) ask(fd, size);
    }
  }
}

static void echo(long port, long connections, long size, long requests) {
  static int fds[MAX_FD];
  int epoll = (int)must(epoll_create1(0), "epoll");
  for (long i = 0; i < connections; i++) {
    int fd = fds[i] = dial(port);
    must(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){EPOLLIN, {.fd = fd}}), "add");
  }
  exchange(epoll, fds, connections, size, connections);
  double started = now_ns();
  exchange(epoll, fds, connections, size, requests);
  /* NOLINTNEXTLINE(clang-analyzer-optin.taint.TaintedDiv): a division of doubles can't trap */
  printf("%f\n", (now_ns() - started) / (double)requests);
}

static void churn(long port, long connections) {
  int fds[CHURN_BATCH];
  long done = 0;
  double started = now_ns();
  do {
    for (int i = 0; i < CHURN_BATCH; i++) ask(fds[i] = dial(port), 1);
    for (int i = 0; i < CHURN_BATCH; i++) {
      must(recv(fds[i], bytes, 1, 0) - 1, "closed");
      close(fds[i]);
    }
  } while ((done += CHURN_BATCH) < connections);
  printf("%f\n", (now_ns() - started) / (double)done);
}

static void drain(long port, long pause_us) {
  double started = now_ns();
  for (int fd = dial(port); must(recv(fd, bytes, sizeof bytes, 0), "recv");) {
    if (pause_us) usleep((useconds_t)pause_us);
  }
  printf("%f\n", now_ns() - started);
}

int main(int count, char **words) {
  if (count < 5) return 2;
  bool times_cpu = strcmp(words[1], "wall") != 0;
  if (times_cpu && clock_getcpuclockid((pid_t)number(words[1]), &timed_clock)) return 2;
  if (!strcmp(words[3], "drain")) {
    drain(number(words[2]), number(words[4]));
  } else if (!strcmp(words[3], "churn")) {
    churn(number(words[2]), number(words[4]));
  } else if (count == 7) {
    echo(number(words[2]), number(words[4]), number(words[5]), number(words[6]));
  }
  return 0;
}
