# ./make gives envprop_version. Nothing links to the library, so it has a folder of its own and provides nothing.
%global __provides_exclude ^libenvprop

Name:           envprop
Version:        %{envprop_version}
Release:        1%{?dist}
Summary:        Gets environment variables from a shell to every rank of a job
License:        MIT
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64
BuildRequires:  gcc glibc-static libconfig-devel meson python3-docutils

%description
envprop-run starts an MPI or GPU job so that variables and preloads reach
each rank, through ssh, schedulers, scripts and containers. It also gives
each rank values of its own, and shows where a variable was lost.

%prep
%setup -q

%build
CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}" meson setup --buildtype=plain --prefix=%{_prefix} \
    --libdir=%{_lib}/envprop --libexecdir=libexec/envprop --sysconfdir=%{_sysconfdir} build
meson compile -C build

%install
DESTDIR=%{buildroot} meson install -C build --no-rebuild

%files
%license LICENSE
%doc README.rst CHANGELOG.rst
%doc %{_datadir}/doc/envprop/docs
%{_bindir}/envprop-*
%{_libdir}/envprop
%{_prefix}/libexec/envprop
%{_datadir}/envprop
%{_datadir}/bash-completion/completions/envprop-*
%{_datadir}/modulefiles/envprop
%{_datadir}/zsh/site-functions/_envprop
%{_mandir}/man?/envprop*
