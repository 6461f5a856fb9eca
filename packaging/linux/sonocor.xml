<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-sonocor-study">
    <comment>Sonocor study</comment>
    <glob pattern="*.sonocor"/>
  </mime-type>
  <mime-type type="application/x-ecg-recording">
    <comment>ECG recording</comment>
    <glob pattern="*.hea"/>
    <glob pattern="*.edf"/>
    <glob pattern="*.ecg"/>
  </mime-type>
</mime-info>
