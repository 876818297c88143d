apiVersion: v2
name: shop
version: 1.0.0
description: A chart with every sort of hook, for test_check_helm.py
