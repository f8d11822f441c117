/* The status record, in which kernels leave their first fault and their printed lines. */

enum { STATUS_BYTES = 1 << 20, STATUS_VALUES = 8, STATUS_WORDS = 504, STATUS_LOG = 512 };

/* A float gets the fewest digits that name it. */
static void append_number(Text *text, int type, Number number) {
    char digits[32] = "";
    if (type == KCC_BOOL) append(text, number.i ? "true" : "false");
    else if (!is_float(type)) append(text, type == KCC_U64 ? "%" PRIu64 : "%" PRId64, number.i);
    else if (number.f != number.f) append(text, "nan");
    else {
        for (int count = 1; count <= 17; count++) {
            snprintf(digits, sizeof digits, "%.*g", count, number.f);
            if (real(type, strtod(digits, NULL)).f == number.f && (count > 6 || !strstr(digits, "e+"))) break;
        }
        append(text, "%s%s", digits, strspn(digits, "-0123456789") == strlen(digits) ? ".0" : "");
    }
}

/* Its values take 8 bytes each. */
static void append_values(Text *text, const Site *site, const char *values, int first, int count) {
    for (int k = first; k < first + count; k++) {
        append(text, k > first ? ", " : "");
        append_number(text, site->types[k], load_number(site->types[k], values + 8 * k));
    }
}

static void append_filled(Text *text, const Site *site, const char *values) {
    for (int k = 0; k < site->text_count; k++) {
        append(text, "%s", site->texts[k]);
        append_values(text, site, values, k, k < site->value_count);
    }
}

static kcc_status describe_fault(kcc_device *device, const char *owner, const Site *site, const char *values) {
    Text *text = &device->message;
    const char *first = site->text_count ? site->texts[0] : "";
    int rank = site->value_count / 2;
    fail(device, KCC_FAULT, "%s%s: ", site->position, owner);
    switch (site->kind) {
    case SITE_INDEX:
        append(text, rank == 1 ? "index " : "index (");
        append_values(text, site, values, 0, rank);
        append(text, "%s is out of range for '%s', which has shape (", rank == 1 ? "" : ")", first);
        append_values(text, site, values, rank, rank);
        append(text, rank == 1 ? ",)" : ")");
        return KCC_FAULT;
    case SITE_ASSERT:
        append(text, "assertion failed%s%s", *first ? ": " : "", first);
        return KCC_FAULT;
    case SITE_RACE:
        append(text, "race on %s[", first);
        append_values(text, site, values, 0, site->value_count);
        append(text, "]: one thread writes it, and another reads or writes it");
        return KCC_FAULT;
    case SITE_EXTENT:
        append_filled(text, site, values);
        return KCC_BAD_ARGUMENT;
    }
    append(text, "the device ended a loop early, so the results are wrong; use the device 'cpu' or a GPU");
    return KCC_DRIVER_ERROR;
}

static void print_line(const char *owner, const Site *site, const char *values) {
    Text line = {""};
    if (site->warns) append(&line, "%s%s: ", site->position, owner);
    append_filled(&line, site, values);
    fprintf(site->warns ? stderr : stdout, "%s\n", line.letters);
}

/* A report starts with its site's number and its tag, which names the dispatch and its caller. */
static const Site *find_site(const char *report, Text *owner) {
    uint32_t number = (uint32_t)load_number(KCC_U32, report).i, tag = (uint32_t)load_number(KCC_U32, report + 4).i;
    uint32_t count = (uint32_t)package.dispatch_count;
    if (!number || !count || tag / count >= (uint32_t)package.caller_count) return NULL;
    const Dispatch *dispatch = package.dispatches[tag % count];
    append(owner, "kernel '%s'%s", dispatch->kernel, package.callers[tag / count]);
    return number <= (uint32_t)dispatch->site_count ? &dispatch->sites[number - 1] : NULL;
}

static kcc_status print_log(kcc_device *device, int64_t words) {
    size_t size = (size_t)smaller(8 * words, STATUS_BYTES - STATUS_LOG);
    char *lines = (char *)malloc(size);
    if (!lines) return no_host_memory(device);
    kcc_status status =
        device->driver->download(device, device->status->block, device->status->address + STATUS_LOG, lines, size);
    for (size_t start = 0, end; !status && start < size; start = end) {
        Text owner = {""};
        const Site *site = find_site(lines + start, &owner);
        if (!site || (end = start + 8 + 8 * (size_t)site->value_count) > size) break;
        print_line(owner.letters, site, lines + start + 8);
    }
    if ((size_t)words * 8 > size) fputs("some printed lines were dropped; synchronise more often\n", stderr);
    free(lines);
    return status;
}

static kcc_status synchronize(kcc_device *device) {
    const Memory *record = device->status;
    char copy[STATUS_LOG];
    const char *header = device->target == CPU ? (const char *)host_pointer(record->address) : copy;
    if (device->target != CPU) TRY(device->driver->download(device, record->block, record->address, copy, STATUS_LOG));
    int64_t number = load_number(KCC_U32, header).i, words = load_number(KCC_U32, header + STATUS_WORDS).i;
    if (!number && !words) return KCC_OK;
    memmove(copy, header, STATUS_LOG);
    if (words) TRY(print_log(device, words));
    TRY(device->driver->clear(device, record->block, record->address, STATUS_LOG));
    if (!number) return KCC_OK;
    Text owner = {""};
    const Site *site = find_site(copy, &owner);
    if (!site) return fail(device, KCC_FAULT, "a kernel wrote over the status record: build without --unchecked");
    return describe_fault(device, owner.letters, site, copy + STATUS_VALUES);
}
