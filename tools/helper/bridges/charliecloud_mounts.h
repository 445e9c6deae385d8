/*
 * ch-run mounts only at folders that the image has. So a folder of empty folders goes on an empty
 * one of the image's, the folders of envprop's files go on those, and the plan gets the new paths.
 */
#ifndef ENVPROP_CHARLIECLOUD_MOUNTS_H
#define ENVPROP_CHARLIECLOUD_MOUNTS_H

#include "helper/bridges/driver.h"

/* The --bind options; none if the image has no place. taken has the user's own destinations. */
struct words mounts_choose(const struct crossing *crossing, const char *image,
                           const struct words *taken);
/* A file's path in the container. */
const char *mounts_path(const char *path);
/* Puts those paths into the plan and the state of payload. */
void mounts_relocate(struct hop *hop, struct words *payload);

#endif
