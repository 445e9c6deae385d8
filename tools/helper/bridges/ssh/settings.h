/* What ssh will do with a call, as ssh -G tells. */
#ifndef ENVPROP_SETTINGS_H
#define ENVPROP_SETTINGS_H

#include "helper/bridges/ssh/call.h"
#include "helper/step/hop.h"

/* Its lines, for that command or NULL. None if the program is not OpenSSH. */
struct words ssh_settings(const struct hop *hop, const struct ssh_call *call, const char *command);
/* Empty if ssh did not name it. */
const char *setting(const struct words *settings, const char *name);
bool setting_is_on(const struct words *settings, const char *name);

#endif
